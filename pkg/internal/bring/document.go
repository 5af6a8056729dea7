package bring

import (
	"bytes"
	"encoding/json"
	"errors"
	"path"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"
)

// object is a table of JSON or TOML. Its values are the agent's business, and so have no types of ours.
type object = map[string]any

// key is the path to a value in an object. Names can have dots, so keySeparator joins its parts.
type key string

const keySeparator = "\x1f"

func dotted(name string) key { return key(strings.ReplaceAll(name, ".", keySeparator)) }

func (k key) child(name string) key {
	return key(strings.TrimPrefix(string(k)+keySeparator+name, keySeparator))
}

func (k key) String() string { return strings.ReplaceAll(string(k), keySeparator, ".") }

// in returns the value at k, or nil.
func (k key) in(document object) any {
	var value any = document
	for part := range strings.SplitSeq(string(k), keySeparator) {
		table, _ := value.(object)
		value = table[part]
	}
	return value
}

// set puts value at k. A nil value removes the key, and the tables that this leaves empty.
func (k key) set(document object, value any) {
	first, rest, isNested := strings.Cut(string(k), keySeparator)
	if isNested {
		table, isTable := document[first].(object)
		if !isTable {
			table = object{}
		}
		key(rest).set(table, value)
		if value = nil; len(table) > 0 {
			value = table
		}
	}
	if document[first] = value; value == nil {
		delete(document, first)
	}
}

// parse reads TOML, or JSON with any comments, as the file's name says.
func parse(name, text string) (object, error) {
	document := object{}
	if strings.TrimSpace(text) == "" {
		return document, nil
	}
	if path.Ext(name) == ".toml" {
		return document, toml.Unmarshal([]byte(text), &document)
	}
	standard, err := hujson.Standardize([]byte(text + "\n"))
	if err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	decoder := json.NewDecoder(bytes.NewReader(standard))
	decoder.UseNumber()
	if decoder.Decode(&document) != nil || document == nil {
		return nil, errors.New("it holds no object")
	}
	return document, nil
}

func format(name string, document object) ([]byte, error) {
	if path.Ext(name) == ".toml" {
		return toml.Marshal(document)
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(document)
	return text.Bytes(), err
}

// mapStrings returns value with each string in it changed. name is the key that holds the string, or its list.
func mapStrings(name string, value any, change func(name, text string) string) any {
	switch value := value.(type) {
	case string:
		return change(name, value)
	case []any:
		changed := make([]any, len(value))
		for n, item := range value {
			changed[n] = mapStrings(name, item, change)
		}
		return changed
	case object:
		changed := object{}
		for name, item := range value {
			changed[name] = mapStrings(name, item, change)
		}
		return changed
	}
	return value
}
