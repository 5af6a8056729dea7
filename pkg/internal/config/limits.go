package config

import (
	"fmt"
	"strconv"

	"github.com/docker/go-units"
	"go.yaml.in/yaml/v3"
)

// Limits cap each container of a sandbox. A zero is a limit that is not set.
type Limits struct {
	CPUs   CPUs      `yaml:"cpus"`
	Memory Memory    `yaml:"memory"`
	Pids   Processes `yaml:"pids"`
}

// CPUs is a share of processor time, in cores.
type CPUs float32

// UnmarshalYAML implements yaml.Unmarshaler.
func (c *CPUs) UnmarshalYAML(node *yaml.Node) error {
	if cores, err := strconv.ParseFloat(node.Value, 32); err == nil && cores > 0.009 && cores < 1e6 {
		*c = CPUs(cores)
		return nil
	}
	return atLine(node, fmt.Errorf("%q is not a number of cores from 0.01 up; write one such as 2 or 0.5", node.Value))
}

// Memory is a number of bytes.
type Memory int64

// UnmarshalYAML implements yaml.Unmarshaler.
func (m *Memory) UnmarshalYAML(node *yaml.Node) error {
	size, err := units.RAMInBytes(node.Value)
	if err != nil || size < 32*units.MiB {
		return atLine(node, fmt.Errorf("%q is not a size from 32m up; write one such as 512m or 4g", node.Value))
	}
	*m = Memory(size)
	return nil
}

// Processes counts threads too, as the kernel does.
type Processes int64

// UnmarshalYAML implements yaml.Unmarshaler.
func (p *Processes) UnmarshalYAML(node *yaml.Node) error {
	count, err := strconv.ParseInt(node.Value, 10, 23)
	if err != nil || count < 64 {
		return atLine(node, fmt.Errorf("%q is not a number of processes from 64 to four million; write one such as 4096", node.Value))
	}
	*p = Processes(count)
	return nil
}
