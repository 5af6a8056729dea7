package config

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
	"go.yaml.in/yaml/v3"
)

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
			return &unknownKeyError{
				line: key.Line, name: name, nearest: Nearest(key.Value, slices.Sorted(maps.Keys(fields))),
			}
		}
		if err := checkShape(value, field, name); err != nil {
			return err
		}
	}
	return nil
}

type unknownKeyError struct {
	line          int
	name, nearest string
}

func (e *unknownKeyError) Error() string {
	return fmt.Sprintf("line %d: unknown key %q; did you mean %q?", e.line, e.name, e.nearest)
}

// misplacedKey returns the key that err calls unknown, if a T has it.
func misplacedKey[T any](err error) (_ *unknownKeyError, found bool) {
	unknown, found := errors.AsType[*unknownKeyError](err)
	if !found {
		return nil, false
	}
	shape := reflect.TypeFor[T]()
	for key := range strings.SplitSeq(unknown.name, ".") {
		if shape, found = fieldsOf(shape)[key]; !found {
			return nil, false
		}
	}
	return unknown, true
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
