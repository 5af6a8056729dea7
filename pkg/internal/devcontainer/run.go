package devcontainer

import (
	"cmp"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/format"
	"github.com/compose-spec/compose-go/v2/types"
	"github.com/docker/go-units"
	"github.com/spf13/pflag"
)

// Mount is a mount as Compose would have it.
type Mount types.ServiceVolumeConfig

// UnmarshalJSON implements json.Unmarshaler. A string is in the form of Docker's --mount.
func (m *Mount) UnmarshalJSON(data []byte) (err error) {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*m, err = ParseMount(text)
		return err
	}
	var object struct{ Type, Source, Target string }
	err = json.Unmarshal(data, &object)
	*m = Mount{Type: cmp.Or(object.Type, types.VolumeTypeVolume), Source: object.Source, Target: object.Target}
	return cmp.Or(err, m.check(string(data)))
}

// ParseMount reads the form of Docker's --mount. Docker's own parser would resolve a path against our working folder.
func ParseMount(text string) (Mount, error) {
	mount := Mount{Type: types.VolumeTypeVolume}
	fields, _ := csv.NewReader(strings.NewReader(text)).Read()
	for _, field := range fields {
		switch key, value, _ := strings.Cut(strings.TrimSpace(field), "="); strings.ToLower(key) {
		case "type":
			mount.Type = value
		case "source", "src":
			mount.Source = value
		case "target", "destination", "dst":
			mount.Target = value
		case "readonly", "ro":
			mount.ReadOnly = value != "false" && value != "0"
		}
	}
	return mount, mount.check(text)
}

func (m Mount) check(text string) error {
	known := slices.Contains([]string{types.VolumeTypeBind, types.VolumeTypeVolume, types.VolumeTypeTmpfs}, m.Type)
	if !known || m.Target == "" {
		return fmt.Errorf("the mount %.200q needs a target, and the type bind, volume or tmpfs", text)
	}
	return nil
}

// Settings returns the file's mounts, privileges and runArgs as those of a Compose service,
// with paths as they are written. It also returns the arguments that it cannot carry over.
func (f *File) Settings() (service types.ServiceConfig, leftOut []string) {
	service = types.ServiceConfig{Privileged: f.Privileged, Environment: types.MappingWithEquals{}}
	var variables, envFiles, volumes, mounts, hosts, devices, ports []string
	var memory string
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.StringArrayVarP(&variables, "env", "e", nil, "")
	flags.StringArrayVar(&envFiles, "env-file", nil, "")
	flags.StringArrayVarP(&volumes, "volume", "v", nil, "")
	flags.StringArrayVar(&mounts, "mount", nil, "")
	flags.StringArrayVar(&hosts, "add-host", nil, "")
	flags.StringArrayVar(&devices, "device", nil, "")
	flags.StringArrayVarP(&ports, "publish", "p", nil, "")
	flags.StringArrayVar(&service.CapAdd, "cap-add", nil, "")
	flags.StringArrayVar(&service.SecurityOpt, "security-opt", nil, "")
	flags.BoolVar(&service.Privileged, "privileged", f.Privileged, "")
	flags.StringVar(&service.NetworkMode, "network", "", "")
	flags.StringVar(&service.NetworkMode, "net", "", "")
	flags.StringVar(&service.Pid, "pid", "", "")
	flags.StringVar(&service.Ipc, "ipc", "", "")
	flags.StringVar(&service.Platform, "platform", "", "")
	flags.StringVarP(&service.Hostname, "hostname", "h", "", "")
	flags.StringVarP(&service.User, "user", "u", "", "")
	flags.StringVar(&memory, "shm-size", "", "")
	// A sandbox decides these for itself.
	flags.String("name", "", "")
	flags.Bool("init", false, "")
	flags.Bool("rm", false, "")
	flags.SetOutput(io.Discard)

	// One option at a time, so that an unknown one costs only itself.
	for _, option := range splitOptions(f.RunArgs) {
		if flags.Parse(option) != nil || flags.NArg() > 0 {
			leftOut = append(leftOut, optionName(option))
		}
	}
	if service.NetworkMode != "host" && service.NetworkMode != "" {
		leftOut, service.NetworkMode = append(leftOut, "--network"), ""
	}
	service.CapAdd, service.SecurityOpt = append(service.CapAdd, f.CapAdd...), append(service.SecurityOpt, f.SecurityOpt...)
	service.Environment = types.NewMappingWithEquals(variables)
	for _, file := range envFiles {
		service.EnvFiles = append(service.EnvFiles, types.EnvFile{Path: file, Required: true})
	}
	for _, mount := range f.Mounts {
		service.Volumes = append(service.Volumes, types.ServiceVolumeConfig(mount))
	}
	keep := func(option string, err error) bool {
		if err != nil {
			leftOut = append(leftOut, option)
		}
		return err == nil
	}
	for _, text := range mounts {
		if mount, err := ParseMount(text); keep("--mount", err) {
			service.Volumes = append(service.Volumes, types.ServiceVolumeConfig(mount))
		}
	}
	for _, text := range volumes {
		if mount, err := format.ParseVolume(text); keep("--volume", err) {
			service.Volumes = append(service.Volumes, mount)
		}
	}
	for _, text := range slices.Concat(ports, f.AppPort) {
		if published, err := types.ParsePortConfig(text); keep("the port "+text, err) {
			service.Ports = append(service.Ports, published...)
		}
	}
	for _, text := range devices {
		parts := strings.Split(text, ":")
		service.Devices = append(service.Devices, types.DeviceMapping{Source: parts[0], Target: parts[min(1, len(parts)-1)], Permissions: "rwm"})
	}
	if list, err := types.NewHostsList(hosts); keep("--add-host", err) && len(list) > 0 {
		service.ExtraHosts = list
	}
	if size, err := units.RAMInBytes(cmp.Or(memory, "0")); keep("--shm-size", err) {
		service.ShmSize = types.UnitBytes(size)
	}
	return service, leftOut
}

// splitOptions groups each option with the values after it.
func splitOptions(args []string) (options [][]string) {
	for _, arg := range args {
		if strings.HasPrefix(arg, "-") || len(options) == 0 {
			options = append(options, nil)
		}
		options[len(options)-1] = append(options[len(options)-1], arg)
	}
	return options
}

// optionName leaves out the value, which may be private.
func optionName(option []string) string {
	name, _, _ := strings.Cut(option[0], "=")
	return name
}
