package engine

import (
	"net/url"
)

// Endpoint is how to reach an engine again.
type Endpoint struct {
	Context string `json:"context"`
	Host    string `json:"host"`
}

// Remote reports whether the engine is reached over the network, so that its ports may be on another machine.
// Whether it has the host's files is another question; see Engine.Sees.
func (e Endpoint) Remote() bool {
	address, err := url.Parse(e.Host)
	return err == nil && address.Scheme != "unix" && address.Scheme != "npipe"
}

// Machine returns the engine's machine as ssh would name it.
func (e Endpoint) Machine() string {
	address, err := url.Parse(e.Host)
	if err != nil {
		return e.Host
	}
	if address.User != nil {
		return address.User.Username() + "@" + address.Hostname()
	}
	return address.Hostname()
}

// SSHArgs returns the arguments with which ssh reaches the engine's machine.
func (e Endpoint) SSHArgs() string {
	if address, err := url.Parse(e.Host); err == nil && address.Scheme == "ssh" && address.Port() != "" {
		return "-p " + address.Port() + " " + e.Machine()
	}
	return e.Machine()
}
