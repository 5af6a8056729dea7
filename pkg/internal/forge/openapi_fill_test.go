package forge

import (
	"errors"
	"fmt"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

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
