package agent

import (
	"bytes"
	"os"
	"slices"
)

// secrets are values that must stay out of logs, should the agent print them.
type secrets []string

// hostSecrets returns the host's values of the named variables. Short ones are
// no keys, and hiding them would garble the stream.
func hostSecrets(names []string) secrets {
	var values secrets
	for _, name := range names {
		values = append(values, os.Getenv(name))
	}
	return slices.DeleteFunc(values, func(value string) bool { return len(value) < 8 })
}

func (s secrets) hide(line []byte) []byte {
	for _, value := range s {
		if bytes.Contains(line, []byte(value)) {
			line = bytes.ReplaceAll(line, []byte(value), []byte("[hidden]"))
		}
	}
	return line
}
