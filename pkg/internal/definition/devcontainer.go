package definition

import "regexp"

var devcontainerFiles = []string{".devcontainer/devcontainer.json", ".devcontainer.json"}

var (
	composeFileKey = regexp.MustCompile(`(?m)^[^/\n]*"dockerComposeFile"\s*:\s*("[^"]*"|\[[^\]]*\])`)
	quotedFile     = regexp.MustCompile(`(?m)^\s*//.*$|"([^"]+)"`)
)

// devcontainerStack returns the Compose files that a devcontainer.json names.
func devcontainerStack(content []byte) (files []string) {
	if key := composeFileKey.FindSubmatch(content); key != nil {
		for _, match := range quotedFile.FindAllSubmatch(key[1], -1) {
			if len(match[1]) > 0 {
				files = append(files, string(match[1]))
			}
		}
	}
	return files
}
