package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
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
	return DecodeNode(document.Content[0], target)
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
			return fmt.Errorf("line %d: it has a no-break space; use a plain one", n+1)
		}
	}
	return fmt.Errorf("%s; correct the YAML", strings.TrimPrefix(err.Error(), "yaml: "))
}

// DecodeNode is DecodeFile for a part of a document.
func DecodeNode[T any](node *yaml.Node, target *T) error {
	budget := maxValues
	if err := checkSize(node, 0, &budget); err != nil {
		return err
	}
	if err := checkShape(node, reflect.TypeFor[T](), ""); err != nil {
		return err
	}
	err := node.Decode(target)
	if mismatch := (*yaml.TypeError)(nil); errors.As(err, &mismatch) {
		return errors.New(mismatch.Errors[0])
	}
	return err
}

func checkSize(node *yaml.Node, depth int, budget *int) error {
	if *budget--; depth > maxDepth || *budget < 0 {
		return atLine(node, fmt.Errorf("with its aliases expanded, the file is past the limit of %d levels or %d values; use fewer aliases", maxDepth, maxValues))
	}
	children := node.Content
	if node.Alias != nil {
		children = []*yaml.Node{node.Alias}
	}
	for _, child := range children {
		if err := checkSize(child, depth+1, budget); err != nil {
			return err
		}
	}
	return nil
}

// checkShape compares node with the type that it will be decoded into, in order
// to speak of keys where the YAML library would speak of Go types.
func checkShape(node *yaml.Node, shape reflect.Type, path string) error {
	for node.Alias != nil {
		node = node.Alias
	}
	if shape.Kind() == reflect.Pointer {
		shape = shape.Elem()
	}
	ownFormat := reflect.PointerTo(shape).Implements(reflect.TypeFor[yaml.Unmarshaler]())
	if node.Tag == "!!null" || shape == reflect.TypeFor[yaml.Node]() || ownFormat && node.Kind == yaml.ScalarNode {
		return nil
	}
	kind, expected := yaml.ScalarNode, "a single value"
	switch shape.Kind() {
	case reflect.Slice:
		kind, expected = yaml.SequenceNode, "a list of values"
	case reflect.Map, reflect.Struct:
		kind, expected = yaml.MappingNode, "keys with values"
	}
	if shape.Kind() == reflect.Struct && len(fieldsOf(shape)) == 0 && ownFormat {
		kind, expected = yaml.ScalarNode, "a single value"
	}
	if node.Kind != kind {
		if path == "" {
			return atLine(node, errors.New("expected keys with values, such as `key: value`"))
		}
		return atLine(node, fmt.Errorf("%q takes %s", path, expected))
	}
	if kind == yaml.MappingNode {
		return checkKeys(node, shape, path)
	}
	for _, item := range node.Content {
		if err := checkShape(item, shape.Elem(), path+"[]"); err != nil {
			return err
		}
	}
	return nil
}

func checkKeys(node *yaml.Node, shape reflect.Type, path string) error {
	fields := fieldsOf(shape)
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := pair[0], pair[1]
		name := strings.TrimPrefix(path+"."+key.Value, ".")
		field, known := fields[key.Value]
		switch {
		case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			field, name = reflect.SliceOf(shape), path
		case key.Tag == "!!merge":
			field, name = shape, path
		case shape.Kind() == reflect.Map:
			field = shape.Elem()
		case !known:
			return atLine(key, fmt.Errorf("unknown key %q; did you mean %q?", name, Nearest(key.Value, slices.Sorted(maps.Keys(fields)))))
		}
		if err := checkShape(value, field, name); err != nil {
			return err
		}
	}
	return nil
}

func fieldsOf(shape reflect.Type) map[string]reflect.Type {
	fields := map[string]reflect.Type{}
	if shape.Kind() != reflect.Struct {
		return fields
	}
	for field := range shape.Fields() {
		if tag := field.Tag.Get("yaml"); tag == ",inline" {
			maps.Copy(fields, fieldsOf(field.Type))
		} else if tag != "" && tag != "-" {
			fields[tag] = field.Type
		}
	}
	return fields
}

// Nearest returns the candidate that is spelled most like word.
func Nearest(word string, candidates []string) string {
	distance := func(candidate string) int {
		return levenshtein.Distance(strings.ToLower(word), strings.ToLower(candidate), nil)
	}
	return slices.MinFunc(candidates, func(a, b string) int { return distance(a) - distance(b) })
}

func atLine(node *yaml.Node, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("line %d: %w", node.Line, err)
}
