package github

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"gotest.tools/v3/assert"
)

// apiDescription checks traffic against GitHub's OpenAPI description. It compiles only the parts in use.
type apiDescription struct {
	root     any
	compiler *jsonschema.Compiler
}

func loadDescription(t *testing.T) apiDescription {
	content, err := os.ReadFile(os.Getenv("E2E_GITHUB_API"))
	assert.NilError(t, err, "run `make unit`, or set E2E_GITHUB_API to what e2e/env/github-api.sh prints")
	api := apiDescription{compiler: jsonschema.NewCompiler()}
	assert.NilError(t, json.Unmarshal(content, &api.root))
	allowNulls(api.root)
	api.compiler.DefaultDraft(jsonschema.Draft4)
	assert.NilError(t, api.compiler.AddResource("urn:github", api.root))
	return api
}

// allowNulls turns OpenAPI's "nullable" into JSON Schema.
func allowNulls(node any) {
	switch node := node.(type) {
	case []any:
		for _, child := range node {
			allowNulls(child)
		}
	case map[string]any:
		for _, child := range node {
			allowNulls(child)
		}
		if kind, typed := node["type"].(string); typed && node["nullable"] == true {
			node["type"] = []any{kind, "null"}
			if values, ok := node["enum"].([]any); ok && values[len(values)-1] != nil {
				node["enum"] = append(values, nil)
			}
		}
	}
}

// find follows a JSON pointer and any reference at its end. The node is nil if there is none.
func (a apiDescription) find(pointer string) (map[string]any, string) {
	node := a.root
	for _, key := range strings.Split(pointer, "/")[1:] {
		if list, ok := node.([]any); ok {
			index, _ := strconv.Atoi(key)
			node = append(list[index:len(list):len(list)], nil)[0]
		} else {
			parent, _ := node.(map[string]any)
			node = parent[strings.ReplaceAll(key, "~1", "/")]
		}
	}
	found, _ := node.(map[string]any)
	if target, ok := found["$ref"].(string); ok {
		return a.find(target)
	}
	return found, pointer
}

const jsonSchema = "/content/application~1json/schema"

func (a apiDescription) schema(pointer string) *jsonschema.Schema {
	return a.compiler.MustCompile("urn:github" + strings.NewReplacer("{", "%7B", "}", "%7D").Replace(pointer))
}

func operationOf(pattern string) string {
	method, path, _ := strings.Cut(pattern, " /api/v3")
	return "#/paths/" + strings.ReplaceAll(path, "/", "~1") + "/" + strings.ToLower(method)
}

func (a apiDescription) checkRequest(r *http.Request, body object) (err error) {
	operation, query := operationOf(r.Pattern), r.URL.Query()
	for i := 0; ; i++ {
		parameter, pointer := a.find(fmt.Sprint(operation, "/parameters/", i))
		if parameter == nil {
			break
		}
		name := parameter["name"].(string)
		if text := query.Get(name) + r.PathValue(name); text != "" {
			schema := a.schema(pointer + "/schema")
			if number, notNumber := strconv.Atoi(text); notNumber != nil || schema.Validate(number) != nil {
				err = errors.Join(err, schema.Validate(text))
			}
		}
		query.Del(name)
	}
	if len(query) > 0 {
		return fmt.Errorf("unknown parameters %v", query)
	}
	if body != nil {
		schema := a.schema(operation + "/requestBody" + jsonSchema)
		_, unknown := complete(schema, body)
		err = errors.Join(err, unknown, schema.Validate(body))
	}
	return err
}

// reply encodes a reply with the required fields that it leaves out, and checks it.
func (a apiDescription) reply(r *http.Request, status int, body any) ([]byte, error) {
	response, pointer := a.find(fmt.Sprint(operationOf(r.Pattern), "/responses/", status))
	if response == nil {
		return nil, fmt.Errorf("status %d is not described", status)
	}
	if response["content"] == nil {
		return nil, nil
	}
	schema := a.schema(pointer + jsonSchema)
	body, unknown := complete(schema, body)
	encoded, encodeErr := json.Marshal(body)
	decoded, decodeErr := jsonschema.UnmarshalJSON(bytes.NewReader(encoded))
	return encoded, errors.Join(unknown, encodeErr, decodeErr, schema.Validate(decoded))
}

// complete copies value and adds placeholders for missing required fields. It
// refuses a field that the schema does not name, which validation would let pass.
func complete(schema *jsonschema.Schema, value any) (_ any, err error) {
	if schema.Ref != nil {
		return complete(schema.Ref, value)
	}
	for _, choice := range slices.Concat(schema.AnyOf, schema.OneOf, schema.AllOf) {
		if filled, err := complete(choice, value); err == nil && choice.Validate(filled) == nil {
			return filled, nil
		}
	}
	switch value := value.(type) {
	case nil:
		return placeholder(schema)
	case []object:
		items := []any{}
		for _, item := range value {
			filled, itemErr := complete(schema.Items.(*jsonschema.Schema), item)
			items, err = append(items, filled), errors.Join(err, itemErr)
		}
		return items, err
	case object:
		fields := map[string]any{}
		for name := range value {
			if schema.Properties[name] == nil {
				return nil, fmt.Errorf("%s has no field %q", schema.Location, name)
			}
		}
		for name, property := range schema.Properties {
			if value[name] != nil || slices.Contains(schema.Required, name) {
				filled, fieldErr := complete(property, value[name])
				fields[name], err = filled, errors.Join(err, fieldErr)
			}
		}
		return fields, err
	}
	return value, nil
}

func placeholder(schema *jsonschema.Schema) (any, error) {
	switch {
	case schema.Validate(nil) == nil:
		return nil, nil
	case schema.Enum != nil:
		return schema.Enum.Values[0], nil
	case schema.Format != nil && schema.Format.Name == "date-time":
		return someTime, nil
	}
	for _, value := range []any{"https://example.com/", 1, false, []any{}} {
		if schema.Validate(value) == nil {
			return value, nil
		}
	}
	return complete(schema, object{})
}
