package devcontainer

import (
	"bytes"
	"errors"
	"strings"

	"github.com/tailscale/hujson"
)

const composeFileKey = "dockerComposeFile"

// Stack returns the Compose files that a devcontainer.json names, relative to its folder.
func Stack(content []byte) []string {
	document, err := parseDocument(content)
	if errors.Is(err, errTooDeep) {
		return nil
	} else if err != nil {
		return stackDespiteMistakes(cleanText(content))
	}
	value := document.Find("/" + composeFileKey)
	if value == nil {
		return nil
	}
	if list, ok := value.Value.(*hujson.Array); ok {
		return fileNames(list.Elements...)
	}
	return fileNames(*value)
}

// stackDespiteMistakes parses only the value of composeFileKey, so that a mistake
// such as a missing comma does not hide the stack.
func stackDespiteMistakes(text string) []string {
	after, found := textAfterKey(text)
	if !found {
		return nil
	}
	rest, isList := bytes.CutPrefix([]byte(after), []byte("["))
	var values []hujson.Value
	for {
		// Parse reports the text that follows the first value as an error, but returns that value.
		value, _ := hujson.Parse(rest)
		if value.EndOffset == 0 {
			break
		}
		values = append(values, value)
		if !isList {
			break
		}
		rest = bytes.TrimPrefix(rest[value.EndOffset+len(value.AfterExtra):], []byte(","))
	}
	return fileNames(values...)
}

// textAfterKey returns the text from the value of composeFileKey on. It skips a line
// with a slash before the key, which may be a comment.
func textAfterKey(text string) (string, bool) {
	const key = `"` + composeFileKey + `"`
	offset := 0
	for line := range strings.Lines(text) {
		before, _, found := strings.Cut(line, key)
		if found && !strings.Contains(before, "/") {
			rest := strings.TrimSpace(text[offset+len(before)+len(key):])
			rest, hasColon := strings.CutPrefix(rest, ":")
			return strings.TrimSpace(rest), hasColon
		}
		offset += len(line)
	}
	return "", false
}

// fileNames returns those of values that are strings, and not empty.
func fileNames(values ...hujson.Value) (files []string) {
	for _, value := range values {
		literal, ok := value.Value.(hujson.Literal)
		if ok && literal.Kind() == '"' && literal.String() != "" {
			files = append(files, literal.String())
		}
	}
	return files
}
