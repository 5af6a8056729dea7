package project

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"go.yaml.in/yaml/v3"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
)

// Limits on what is read of a definition, which a sandbox may have written.
const (
	maxFileSize = 4 << 20
	maxFiles    = 1000
)

var composeLimit = config.SizeLimit{Depth: 100, Values: 200_000}

// readBounded returns a file's content, unless reading it might never end. A file
// that cannot be read has none, since Compose knows whether that is an error.
func readBounded(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil || info.IsDir() || isNullDevice(info):
		return nil, nil
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file; replace the pipe or device with one")
	case info.Size() > maxFileSize:
		return nil, fmt.Errorf("the file is larger than the limit of %d MB; shorten it", maxFileSize>>20)
	}
	return readRegular(os.DirFS(filepath.Dir(path)), filepath.Base(path)), nil
}

// isNullDevice recognises /dev/null, which is a common way to name no env file.
func isNullDevice(info os.FileInfo) bool {
	null, err := os.Stat(os.DevNull)
	return err == nil && os.SameFile(info, null)
}

// parseBounded returns the documents of a Compose file that is within composeLimit.
// It stops at a syntax error, which Compose reports.
func parseBounded(content []byte) ([]*yaml.Node, error) {
	var documents []*yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	for document := new(yaml.Node); decoder.Decode(document) == nil; document = new(yaml.Node) {
		documents = append(documents, document)
	}
	if err := composeLimit.Check(documents...); err != nil {
		return nil, err
	}
	return documents, nil
}

// assignmentOrReference matches the NAME= that starts a line of an env file, or a $NAME.
var assignmentOrReference = regexp.MustCompile(`(?m)^[ \t\x{feff}]*(?:export\s+)?([\w.-]+)\s*[=:]|\$\{?(\w+)`)

// checkExpansion refuses an env file whose variables repeat each other past
// maxFileSize. It adds up their lengths, since expanding them would fill the memory.
func checkExpansion(content []byte) error {
	lengths := map[string]int{}
	name, length, total, position := "", 0, 0, 0
	for _, match := range assignmentOrReference.FindAllSubmatchIndex(content, -1) {
		length += match[0] - position
		position = match[1]
		if isAssignment := match[2] >= 0; isAssignment {
			lengths[name] = max(lengths[name], length)
			name, length = string(content[match[2]:match[3]]), 0
			continue
		}
		added := lengths[string(content[match[4]:match[5]])]
		length += added
		if total += added; total > maxFileSize {
			return fmt.Errorf("line %d: with its variables expanded, the file is past the limit of %d MB; use fewer variables in its values",
				bytes.Count(content[:position], []byte("\n"))+1, maxFileSize>>20)
		}
	}
	return nil
}
