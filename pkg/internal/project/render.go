package project

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"

	"github.com/compose-spec/compose-go/v2/loader"
	"github.com/compose-spec/compose-go/v2/types"
)

// LoadSaved reads a project that Render wrote.
func LoadSaved(ctx context.Context, file string) (*types.Project, error) {
	details := types.ConfigDetails{WorkingDir: filepath.Dir(file), ConfigFiles: types.ToConfigFiles([]string{file})}
	return loader.LoadWithContext(ctx, details, loader.WithSkipValidation, func(options *loader.Options) {
		options.SkipResolveEnvironment = true
	})
}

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
