package project

import (
	"path/filepath"
	"slices"

	"github.com/compose-spec/compose-go/v2/template"
	"go.yaml.in/yaml/v3"
)

// scan follows a Compose file's references to other files. They may be relative
// to the file or to the project, so both readings are taken.
func (r *definitionReader) scan(file, projectDir string) {
	if slices.Contains(r.scanned, file) {
		return
	}
	r.scanned = append(r.scanned, file)
	documents, _ := parseBounded(r.read(file)) // loading refuses a file that is past the limit
	for _, document := range documents {
		references(document, "", func(key, value string) {
			value, _ = template.SubstituteWithOptions(value, r.variables.Resolve, template.WithoutLogging)
			for _, dir := range []string{filepath.Dir(file), projectDir} {
				switch path := absolute(dir, value); {
				case r.read(path) == nil:
				case key == "include":
					r.readDotEnv(filepath.Dir(path))
					r.scan(path, filepath.Dir(path))
				case key == "extends":
					r.scan(path, projectDir)
				}
			}
		})
	}
}

// references reports each value below one of the keys that name files.
func references(node *yaml.Node, under string, found func(key, value string)) {
	switch node.Kind {
	case yaml.AliasNode:
		references(node.Alias, under, found)
	case yaml.ScalarNode:
		if under != "" {
			found(under, node.Value)
		}
	case yaml.MappingNode:
		for pair := range slices.Chunk(node.Content, 2) {
			next := under
			if key := pair[0].Value; slices.Contains([]string{"include", "extends", "env_file", "label_file"}, key) {
				next = key
			} else if !slices.Contains([]string{"path", "file", "<<"}, key) {
				next = ""
			}
			references(pair[1], next, found)
		}
	default:
		for _, child := range node.Content {
			references(child, under, found)
		}
	}
}
