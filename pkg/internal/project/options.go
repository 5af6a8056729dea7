package project

import (
	"fmt"
)

// extension is the key under which templates give us instructions.
const extension = "x-sandbox"

type serviceOptions struct {
	Provides    map[string]string `mapstructure:"provides"`     // an add-on's addresses, for the other services
	AfterAddons bool              `mapstructure:"after_addons"` // start once the add-ons are healthy
	HostUser    bool              `mapstructure:"host_user"`    // run as the host's user
}

func (m *Model) readOptions() error {
	m.options = map[string]serviceOptions{}
	for name, service := range m.project.Services {
		var options serviceOptions
		if _, err := service.Extensions.Get(extension, &options); err != nil {
			return fmt.Errorf("service %q: %s: %w", name, extension, err)
		}
		m.options[name] = options
	}
	return nil
}
