package config

import (
	"fmt"

	"github.com/docker/go-units"
	"go.yaml.in/yaml/v3"
)

// DefaultCacheLimit is in bytes.
const DefaultCacheLimit = 20 * units.GiB

// Caches bounds the shared downloads and the saved installs on an engine.
type Caches struct {
	Size *CacheSize `yaml:"size"`
}

// Limit returns the bytes that all of them may take together.
func (c Caches) Limit() int64 {
	if c.Size == nil {
		return DefaultCacheLimit
	}
	return int64(*c.Size)
}

// CacheSize is a number of bytes.
type CacheSize int64

// UnmarshalYAML implements yaml.Unmarshaler.
func (c *CacheSize) UnmarshalYAML(node *yaml.Node) error {
	var size DataSize
	if size.UnmarshalYAML(node) != nil {
		return atLine(node, fmt.Errorf("%q is not a size; write one such as 500m or 20g", node.Value))
	}
	*c = CacheSize(size)
	return nil
}
