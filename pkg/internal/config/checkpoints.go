package config

import (
	"fmt"
	"strconv"

	"github.com/docker/go-units"
	"go.yaml.in/yaml/v3"
)

// Checkpoints bounds the automatic ones. A nil is a limit that is not set.
type Checkpoints struct {
	Data *DataSize        `yaml:"data"`
	Keep *CheckpointCount `yaml:"keep"`
}

// DataLimit returns the bytes of data past which they hold only the code.
func (c Checkpoints) DataLimit() int64 {
	if c.Data == nil {
		return units.GiB
	}
	return int64(*c.Data)
}

// Kept returns how many of them stay.
func (c Checkpoints) Kept() int {
	if c.Keep == nil {
		return 10
	}
	return int(*c.Keep)
}

// DataSize is a number of bytes.
type DataSize int64

// UnmarshalYAML implements yaml.Unmarshaler.
func (d *DataSize) UnmarshalYAML(node *yaml.Node) error {
	size, err := units.RAMInBytes(node.Value)
	if err != nil || size < 0 || size > units.PiB {
		return atLine(node, fmt.Errorf("%q is not a size; write one such as 500m or 2g, or 0 for the code alone", node.Value))
	}
	*d = DataSize(size)
	return nil
}

// CheckpointCount is a number of checkpoints.
type CheckpointCount int

// UnmarshalYAML implements yaml.Unmarshaler.
func (c *CheckpointCount) UnmarshalYAML(node *yaml.Node) error {
	count, err := strconv.Atoi(node.Value)
	if err != nil || count < 0 || count > 1000 {
		return atLine(node, fmt.Errorf("%q is not a number of checkpoints from 0 to 1000; write one such as 10", node.Value))
	}
	*c = CheckpointCount(count)
	return nil
}
