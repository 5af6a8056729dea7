package config

import (
	"cmp"
	"fmt"

	"go.yaml.in/yaml/v3"
)

// maxText limits the keys and values of a YAML file with its aliases expanded, in bytes.
const maxText = 16 << 20

// SizeLimit bounds a YAML file with its aliases expanded. Ten lines of aliases
// that refer to each other can stand for a billion values.
type SizeLimit struct {
	Depth  int
	Values int
}

// Check refuses a file, given as its documents, that is past the limit. It takes
// no longer for a file that is far past it.
func (l SizeLimit) Check(documents ...*yaml.Node) error {
	count := sizeCount{limit: l}
	for _, document := range documents {
		if err := count.add(document, 0, nil); err != nil {
			return err
		}
	}
	return nil
}

type sizeCount struct {
	limit        SizeLimit
	values, text int
}

// add counts node and all below it. An error points at the outermost alias, if there is one.
func (c *sizeCount) add(node *yaml.Node, depth int, alias *yaml.Node) error {
	c.values++
	c.text += len(node.Value)
	past := ""
	if depth > c.limit.Depth || c.values > c.limit.Values {
		past = fmt.Sprintf("%d levels or %d values", c.limit.Depth, c.limit.Values)
	} else if c.text > maxText {
		past = fmt.Sprintf("%d MB of text", maxText>>20)
	}
	if past != "" {
		return atLine(cmp.Or(alias, node), fmt.Errorf("with its aliases expanded, the file is past the limit of %s; use fewer aliases", past))
	}
	if node.Alias != nil {
		return c.add(node.Alias, depth+1, cmp.Or(alias, node))
	}
	for _, child := range node.Content {
		if err := c.add(child, depth+1, alias); err != nil {
			return err
		}
	}
	return nil
}
