package project

import (
	"bytes"
	"fmt"

	"github.com/compose-spec/compose-go/v2/types"
)

// Render writes a project as a Compose file in format "yaml" or "json". Variables
// that pass through from the host appear by name only.
func Render(project *types.Project, format string) (content []byte, err error) {
	switch format {
	case "yaml":
		content, err = project.MarshalYAML()
	case "json":
		content, err = project.MarshalJSON()
		content = append(content, '\n')
	default:
		return nil, fmt.Errorf("unknown format %q; use yaml or json", format)
	}
	// Values are final, but Compose interpolates whatever it reads.
	return bytes.ReplaceAll(content, []byte("$"), []byte("$$")), err
}
