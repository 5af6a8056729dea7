package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Limits on a document once its aliases are expanded.
const (
	maxDepth  = 20
	maxValues = 20_000
)

// DecodeFile reads a YAML file into target. An error starts with name, and gives
// the line; an unknown key comes with the nearest known one.
func DecodeFile[T any](path, name string, target *T) error {
	content, err := ReadFile(path)
	if err == nil {
		err = Decode(content, target)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// Decode is DecodeFile for content that has been read.
func Decode[T any](content []byte, target *T) error {
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	var document yaml.Node
	for {
		var next yaml.Node
		if err := decoder.Decode(&next); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return syntaxError(content, err)
		}
		if next.Content[0].Tag == "!!null" {
			continue
		}
		if document.Kind != 0 {
			return atLine(&next, errors.New("a second document starts here; remove the `---`"))
		}
		document = next
	}
	if document.Kind == 0 {
		return nil
	}
	err := DecodeNode(document.Content[0], target)
	if at := keyAsText.FindIndex(content); err != nil && at != nil {
		return noBreakSpace(bytes.Count(content[:at[0]], []byte("\n")) + 1)
	}
	return err
}

// keyAsText matches a key that a no-break space has turned into the start of a value.
var keyAsText = regexp.MustCompile(`(?m)^ *\w+:\x{a0}`)

func noBreakSpace(line int) error {
	return fmt.Errorf("line %d: it has a no-break space; use a plain one", line)
}

// syntaxError names the slips of pasted text, which the parser describes obscurely.
func syntaxError(content []byte, err error) error {
	for n, line := range strings.Split(strings.TrimPrefix(string(content), "\ufeff"), "\n") {
		switch {
		case strings.HasPrefix(strings.TrimLeft(line, " "), "\t") && strings.TrimSpace(line) != "":
			return fmt.Errorf("line %d: it is indented with a tab; use spaces", n+1)
		case strings.HasPrefix(line, "```"):
			return fmt.Errorf("line %d: it is a Markdown fence; remove it", n+1)
		case strings.Contains(line, " *.") || strings.Contains(line, "[*."):
			return fmt.Errorf(`line %d: a value that starts with * needs quotes, as in "*.example.com"`, n+1)
		case strings.Contains(line, ":\u00a0") || strings.HasPrefix(line, "\u00a0"):
			return noBreakSpace(n + 1)
		}
	}
	return fmt.Errorf("%s; correct the YAML", strings.TrimPrefix(err.Error(), "yaml: "))
}

// DecodeNode is DecodeFile for a part of a document.
func DecodeNode[T any](node *yaml.Node, target *T) error {
	if err := (SizeLimit{Depth: maxDepth, Values: maxValues}).Check(node); err != nil {
		return err
	}
	if err := checkShape(node, reflect.TypeFor[T](), ""); err != nil {
		return err
	}
	err := node.Decode(target)
	if mismatch, ok := errors.AsType[*yaml.TypeError](err); ok {
		return errors.New(mismatch.Errors[0])
	}
	return err
}

func atLine(node *yaml.Node, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("line %d: %w", node.Line, err)
}
