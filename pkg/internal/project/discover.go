package project

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/compose-spec/compose-go/v2/consts"
	"github.com/compose-spec/compose-go/v2/types"
	"go.yaml.in/yaml/v3"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
)

var (
	developmentFile = regexp.MustCompile(`^(docker-)?compose[.-](dev|development|local)\.ya?ml$`)
	// devcontainer.json may have comments, so its one key is found by pattern.
	devcontainerFiles = regexp.MustCompile(`(?m)^[^/\n]*"dockerComposeFile"\s*:\s*("[^"]*"|\[[^\]]*\])`)
	quotedFile        = regexp.MustCompile(`(?m)^\s*//.*$|"([^"]+)"`)
)

// Stacks returns each set of Compose files that could be the repository's
// development stack, relative to root. COMPOSE_FILE leaves nothing to choose.
func Stacks(root string) (stacks [][]string) {
	reader := &definitionReader{root: root, files: Files{}, variables: types.NewMapping(os.Environ())}
	if reader.readDotEnv(root); reader.variables[consts.ComposeFilePath] != "" {
		return nil
	}
	var usual []string
	for _, file := range composeFiles(root, config.Config{}, nil, existsAsFile) {
		usual = append(usual, filepath.Base(file))
	}
	add := func(stack []string) {
		if len(stack) > 0 && !slices.ContainsFunc(stacks, func(known []string) bool { return slices.Equal(known, stack) }) {
			stacks = append(stacks, stack)
		}
	}
	add(usual)
	entries, _ := fs.ReadDir(os.DirFS(root), ".")
	for _, entry := range entries {
		if !developmentFile.MatchString(entry.Name()) {
			continue
		}
		if standsAlone(reader.read(filepath.Join(root, entry.Name()))) || len(usual) == 0 {
			add([]string{entry.Name()})
		} else {
			add([]string{usual[0], entry.Name()})
		}
	}
	for _, file := range []string{".devcontainer/devcontainer.json", ".devcontainer.json"} {
		var stack []string
		if key := devcontainerFiles.FindSubmatch(reader.read(filepath.Join(root, file))); key != nil {
			for _, match := range quotedFile.FindAllSubmatch(key[1], -1) {
				if len(match[1]) > 0 {
					stack = append(stack, path.Join(path.Dir(file), string(match[1])))
				}
			}
		}
		add(stack)
	}
	return stacks
}

// standsAlone tells a whole stack from an override, some of whose services have no image.
func standsAlone(content []byte) bool {
	var file struct {
		Services map[string]struct{ Image, Build, Extends yaml.Node }
	}
	if documents, _ := parseBounded(content); len(documents) == 0 || documents[0].Decode(&file) != nil {
		return true
	}
	for _, service := range file.Services {
		if service.Image.IsZero() && service.Build.IsZero() && service.Extends.IsZero() {
			return false
		}
	}
	return true
}
