package definition

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/address"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/devcontainer"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/fspath"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/toolchain"
)

// DevContainer is what a devcontainer.json says about the workspace, beyond the settings of the
// model's workspace service. For one of a Compose stack, Config.Workspace.Service is set too.
type DevContainer struct {
	Name    string // of the file
	Service string
	User    string // "" for the image's
	Folder  string // where the container has the code, or works in it
	// RemoteEnv may refer to the container's variables.
	RemoteEnv map[string]string
	Steps     []devcontainer.Step
	// NodeImage, if set, supplies the Node that a feature would have installed.
	NodeImage string
	// HTTPS are the ports that the file says are for that.
	HTTPS []int

	file         *devcontainer.File
	usesTemplate bool // the template's image takes the place of a bare one with features
}

func (m *Model) notice(format string, args ...any) {
	m.Notices = append(m.Notices, fmt.Sprintf(format, args...))
}

// OverridesDevContainer returns the key of sandbox.yaml that defines the workspace in place of a dev container, or "".
func OverridesDevContainer(cfg config.Config) string {
	switch {
	case cfg.Template != "":
		return "template"
	case cfg.Workspace.Image != "":
		return "workspace.image"
	case cfg.Workspace.Service != "":
		return "workspace.service"
	}
	return ""
}

// readDevContainer decides whether the chosen devcontainer.json defines the workspace, and so which template is needed.
func (m *Model) readDevContainer(stack *types.Project) {
	name := m.Choices.DevContainer
	if name == "" {
		return
	}
	if key := OverridesDevContainer(m.Config); key != "" {
		m.notice("%s does not define the workspace, since %s sets `%s`.", name, config.FileName, key)
		return
	}
	file, err := m.parseDevContainer(name)
	if err == nil {
		err = checkDevContainer(file, stack, m.Adopted, DevContainerStack(m.snapshotPath(m.Root), name))
	}
	if err != nil {
		m.notice("%s does not define the workspace: %v.", name, err)
		return
	}
	m.DevContainer = &DevContainer{Name: name, Service: file.Service, Steps: file.Steps(), file: file}
	m.DevContainer.usesTemplate = file.Service == "" && bareImage.MatchString(file.Image) && hasFeature(file, m.Template)
	// Another template's services, such as the REPL, have no part in a dev container.
	if !m.DevContainer.usesTemplate {
		if hasFeature(file, "node") {
			m.DevContainer.NodeImage = cmp.Or(m.variables()[nodeVariable], m.Needs.Images[nodeVariable], defaultNodeImage)
		}
		m.Template, m.Needs = toolchain.Minimal, toolchain.Needs{}
	}
}

var bareImage = regexp.MustCompile(`(^|/)(base|debian|ubuntu)([:@]|$)`)

// hasFeature reports whether the file installs a language by a feature.
func hasFeature(file *devcontainer.File, language string) bool {
	return slices.Contains(featureNames(file), language)
}

func featureNames(file *devcontainer.File) (short []string) {
	for id := range file.Features {
		name, _, _ := strings.Cut(strings.ReplaceAll(id, "@", ":")[strings.LastIndex(id, "/")+1:], ":")
		short = append(short, name)
	}
	return slices.Sorted(slices.Values(short))
}

func (m *Model) parseDevContainer(name string) (*devcontainer.File, error) {
	content, err := readBounded(m.snapshotPath(filepath.Join(m.Root, name)))
	if err != nil || content == nil {
		return nil, cmp.Or(err, errors.New("it is missing from the main checkout"))
	}
	file, err := devcontainer.Parse(content, devcontainer.Host{Folder: m.Root, ID: m.ID, LookUp: os.LookupEnv, Allowed: m.Config.Env})
	if err != nil {
		return nil, fmt.Errorf("%w; correct that, and start again", err)
	}
	return file, nil
}

// checkDevContainer returns why a file cannot define the workspace. stack may be nil. wanted are the file's Compose files.
func checkDevContainer(file *devcontainer.File, stack *types.Project, adopted, wanted []string) error {
	var services types.Services
	if stack != nil {
		services = stack.AllServices()
	}
	switch {
	case len(wanted) == 0 && file.Image == "" && file.Build.Dockerfile == "":
		return errors.New("it has no image, build or dockerComposeFile")
	case len(wanted) == 0 && services[names.Workspace].Name != "":
		return errors.New("the stack has a service named workspace")
	case len(wanted) == 0:
		file.Service = ""
	case slices.ContainsFunc(wanted, func(name string) bool { return !slices.Contains(adopted, name) }):
		return fmt.Errorf("it needs `compose: [%s]` in %s", strings.Join(wanted, ", "), config.FileName)
	case services[file.Service].Name == "":
		return fmt.Errorf("its Compose files have no service %q; correct `service`", file.Service)
	case file.Service != names.Workspace && services[names.Workspace].Name != "":
		return errors.New("the stack has another service named workspace")
	}
	return nil
}

// applyDevContainer gives the model's workspace service the file's settings, and its ports.
func (m *Model) applyDevContainer() {
	dev := m.DevContainer
	if dev == nil {
		return
	}
	file := dev.file
	settings, leftOut := file.Settings()
	workspace := m.Project.Services[names.Workspace]
	if dev.Service == "" {
		m.useOwnImage(&workspace, settings.Platform)
		dev.Folder = m.mountWorkspace(&workspace)
	} else {
		m.useService()
		workspace = m.Project.Services[names.Workspace]
		dev.Folder = path.Clean("/" + cmp.Or(file.WorkspaceFolder, m.Project.Services[dev.Service].WorkingDir))
	}
	dev.User = cmp.Or(file.RemoteUser, file.ContainerUser, settings.User, m.Project.Services[dev.Service].User)
	m.addSettings(&workspace, settings)
	m.addVariables(&workspace)
	m.withholdHostAccess(&workspace)
	m.Project.Services[names.Workspace] = workspace
	m.forwardPorts(settings.Ports)
	m.noticeWhatIsNotApplied(leftOut)
}

func (m *Model) useOwnImage(workspace *types.ServiceConfig, platform string) {
	if m.DevContainer.usesTemplate {
		return
	}
	file := m.DevContainer.file
	delete(m.SharedImages, names.Workspace)
	workspace.Image, workspace.Build, workspace.Platform = file.Image, nil, platform
	if file.Build.Dockerfile == "" {
		return
	}
	dir := filepath.Join(m.Root, path.Dir(m.DevContainer.Name))
	workspace.Image = ""
	workspace.Build = &types.BuildConfig{
		Context: fspath.Absolute(dir, file.Build.Context), Dockerfile: fspath.Absolute(dir, file.Build.Dockerfile),
		Target: file.Build.Target, CacheFrom: types.StringList(file.Build.CacheFrom), Args: types.MappingWithEquals{},
	}
	for name, value := range file.Build.Args {
		workspace.Build.Args[name] = new(string(value))
	}
}

// mountWorkspace mounts the code where a container that is not of a Compose stack has it, and returns the folder to work in.
func (m *Model) mountWorkspace(workspace *types.ServiceConfig) string {
	file := m.DevContainer.file
	code, err := devcontainer.ParseMount(file.WorkspaceMount)
	if err != nil || code.Type != types.VolumeTypeBind {
		target := cmp.Or(file.WorkspaceFolder, devcontainer.DefaultFolder(m.Root))
		if fspath.Within(devcontainer.DefaultFolder(m.Root), target) {
			target = devcontainer.DefaultFolder(m.Root)
		}
		code = devcontainer.Mount{Type: types.VolumeTypeBind, Source: m.Root, Target: target}
	}
	code.Source = fspath.Absolute(m.Root, code.Source)
	workspace.Volumes = append(workspace.Volumes, types.ServiceVolumeConfig(code))
	return path.Clean("/" + cmp.Or(file.WorkspaceFolder, code.Target))
}

// otherProfile is given to the services that runServices leaves out.
const otherProfile = "not-in-run-services"

// useService makes the workspace like the file's service, and settles which services run beside it.
func (m *Model) useService() {
	dev := m.DevContainer
	if dev.Service != names.Workspace {
		m.Config.Workspace.Service = dev.Service
	}
	wanted := []string{dev.Service}
	if dev.file.RunServices != nil {
		wanted = append(wanted, *dev.file.RunServices...)
	}
	for i := 0; i < len(wanted); i++ {
		for other, dependency := range m.Project.Services[wanted[i]].DependsOn {
			if dependency.Required && !slices.Contains(wanted, other) {
				wanted = append(wanted, other)
			}
		}
	}
	for name, service := range m.Project.Services {
		if slices.Contains(wanted, name) {
			service.Profiles = nil
		} else if dev.file.RunServices != nil && !m.FromTemplate(name) && len(service.Profiles) == 0 {
			service.Profiles = []string{otherProfile}
		}
		m.replaceParentFolder(&service)
		m.Project.Services[name] = service
	}
	// An idle service is only there to be worked in, so its mounts of the host are the workspace's alone.
	if parent := m.Project.Services[dev.Service]; dev.Service != names.Workspace {
		workspace := m.Project.Services[names.Workspace]
		workspace.Volumes = m.takeHostMounts(&parent, idleCommand.MatchString(strings.Join(parent.Command, " ")))
		m.Project.Services[names.Workspace], m.Project.Services[dev.Service] = workspace, parent
	}
}

var idleCommand = regexp.MustCompile(`\bsleep\b|tail -f /dev/null`)

// takeHostMounts returns a service's mounts of the host's files. With remove, the service loses them.
func (m *Model) takeHostMounts(service *types.ServiceConfig, remove bool) []types.ServiceVolumeConfig {
	taken := slices.DeleteFunc(slices.Clone(service.Volumes), func(mount types.ServiceVolumeConfig) bool { return !m.MountsHost(mount) })
	if remove && !slices.Contains(m.Config.Share, service.Name) {
		service.Volumes = slices.DeleteFunc(service.Volumes, m.MountsHost)
	}
	return taken
}

// MountsHost reports whether a mount is of anything outside the repository and the sandbox, even read-only.
func (m *Model) MountsHost(mount types.ServiceVolumeConfig) bool {
	source, isBind := m.BindSource(mount)
	_, inRepository := m.RepositoryPath(source)
	return isBind && !inRepository || m.SharesStorage(mount)
}

// replaceParentFolder turns the usual bind of the folder above the repository into one of the repository alone.
func (m *Model) replaceParentFolder(service *types.ServiceConfig) {
	for i, mount := range service.Volumes {
		source, isBind := m.BindSource(mount)
		isForTheCode := fspath.Within(mount.Target, m.DevContainer.file.WorkspaceFolder) || strings.HasPrefix(mount.Target, names.CodeDir)
		if !isBind || source != filepath.Dir(m.Root) || !isForTheCode { // it may be the user's home folder
			continue
		}
		target := path.Join(mount.Target, filepath.Base(m.Root))
		// The file may expect the clone to have another name.
		if folder := path.Clean(m.DevContainer.file.WorkspaceFolder); path.Dir(folder) == path.Clean(mount.Target) {
			target = folder
		}
		service.Volumes[i] = types.ServiceVolumeConfig{Type: types.VolumeTypeBind, Source: m.Root, Target: target, ReadOnly: mount.ReadOnly}
	}
}

func (m *Model) addSettings(workspace *types.ServiceConfig, settings types.ServiceConfig) {
	for _, mount := range settings.Volumes {
		if mount.Type == types.VolumeTypeBind {
			mount.Source = fspath.Absolute(m.Root, mount.Source)
		} else if mount.Type == types.VolumeTypeVolume && mount.Source != "" {
			mount.Source = names.VolumeKey("devcontainer", strings.ReplaceAll(mount.Source, m.ID, ""))
			m.Project.Volumes = Union(m.Project.Volumes, types.Volumes{mount.Source: {}})
		}
		isReplaced := func(other types.ServiceVolumeConfig) bool { return other.Target == mount.Target }
		workspace.Volumes = append(slices.DeleteFunc(workspace.Volumes, isReplaced), mount)
	}
	m.replaceParentFolder(workspace)
	for _, file := range settings.EnvFiles {
		file.Path = m.snapshotPath(fspath.Absolute(m.Root, file.Path))
		workspace.EnvFiles = append(workspace.EnvFiles, file)
	}
	workspace.Environment = types.MappingWithEquals{}.OverrideBy(workspace.Environment).OverrideBy(settings.Environment)
	workspace.ExtraHosts = Union(workspace.ExtraHosts, settings.ExtraHosts)
	workspace.Hostname, workspace.ShmSize = cmp.Or(settings.Hostname, workspace.Hostname), cmp.Or(settings.ShmSize, workspace.ShmSize)
	workspace.Privileged = workspace.Privileged || settings.Privileged
	workspace.CapAdd, workspace.SecurityOpt = append(workspace.CapAdd, settings.CapAdd...), append(workspace.SecurityOpt, settings.SecurityOpt...)
	workspace.Devices = append(workspace.Devices, settings.Devices...)
	workspace.Pid, workspace.Ipc = cmp.Or(settings.Pid, workspace.Pid), cmp.Or(settings.Ipc, workspace.Ipc)
	workspace.NetworkMode = cmp.Or(settings.NetworkMode, workspace.NetworkMode)
}

func (m *Model) addVariables(workspace *types.ServiceConfig) {
	dev := m.DevContainer
	for name, value := range dev.file.ContainerEnv {
		if value != nil {
			workspace.Environment[name] = new(string(*value))
		}
	}
	dev.RemoteEnv = map[string]string{}
	for name, value := range dev.file.RemoteEnv {
		if value != nil {
			dev.RemoteEnv[name] = string(*value)
		}
	}
}

// withholdHostAccess takes from the workspace all that reaches the host, unless the user has allowed it.
func (m *Model) withholdHostAccess(workspace *types.ServiceConfig) {
	ways := m.waysToHost(*workspace)
	if m.mayReachHost(names.Workspace, ways) {
		if workspace.NetworkMode == "host" {
			workspace.Networks = nil
		}
		return
	}
	workspace.Volumes = slices.DeleteFunc(workspace.Volumes, m.MountsHost)
	workspace.Privileged, workspace.CapAdd, workspace.SecurityOpt, workspace.Devices = false, nil, nil, nil
	workspace.Pid, workspace.Ipc = "", ""
	if workspace.NetworkMode == "host" {
		workspace.NetworkMode = ""
	}
	m.notice("Left out of the workspace, as an agent would reach the host through it: %s; %s.",
		strings.Join(ways, ", "), m.shareAdvice(names.Workspace))
}

// forwardPorts publishes the file's ports. published are those of appPort and runArgs.
func (m *Model) forwardPorts(published []types.ServicePortConfig) {
	dev := m.DevContainer
	entries := slices.Clone(dev.file.ForwardPorts)
	for _, port := range published {
		entries = append(entries, fmt.Sprint(port.Target))
	}
	m.Config.Workspace.Ports = slices.Clone(m.Config.Workspace.Ports)
	for _, entry := range entries {
		host, number, hasHost := strings.Cut(entry, ":")
		if !hasHost {
			host, number = "localhost", entry
		}
		port, err := strconv.ParseUint(number, 10, 16)
		service, isService := m.Project.Services[host]
		switch isPublished := slices.Contains(m.OwnPorts, int(port)); {
		case err != nil || port == 0 || !isService && !address.IsLocal(host):
			m.notice("The port %q of %s is not forwarded, as it is not a number or SERVICE:NUMBER.", entry, dev.Name)
			continue
		case isPublished || slices.Contains(m.Config.Workspace.Ports, uint16(port)):
		case isService && host != names.Workspace && host != dev.Service:
			service.Ports = append(service.Ports, types.ServicePortConfig{Target: uint32(port), Published: number, Protocol: "tcp"})
			m.Project.Services[host] = service
		default:
			m.Config.Workspace.Ports = append(m.Config.Workspace.Ports, uint16(port))
		}
		m.OwnPorts = append(m.OwnPorts, int(port))
		if dev.file.PortsAttributes[entry].Protocol == "https" {
			dev.HTTPS = append(dev.HTTPS, int(port))
		}
	}
}

func (m *Model) noticeWhatIsNotApplied(runArgs []string) {
	dev := m.DevContainer
	var items []string
	if len(dev.file.Features) > 0 {
		items = append(items, fmt.Sprintf("features (%s): put what you need of them in the image, or in a hook", text.List(featureNames(dev.file))))
	}
	if dev.usesTemplate {
		items = append(items, fmt.Sprintf("the image %s: the template %s takes the place of that and of its feature", dev.file.Image, m.Template))
	} else if dev.NodeImage != "" {
		items[0] += "; Node is added without its feature"
	}
	if len(dev.file.InitializeCommand) > 0 {
		items = append(items, "initializeCommand: it is for the host, so run it yourself if you need it")
	}
	if len(runArgs) > 0 {
		items = append(items, "runArgs "+text.List(runArgs))
	}
	if len(dev.file.Build.Options) > 0 {
		items = append(items, "build.options")
	}
	secrets := slices.Concat(dev.file.Withheld, slices.Sorted(maps.Keys(dev.file.Secrets)))
	secrets = slices.DeleteFunc(secrets, func(name string) bool { return slices.Contains(m.Config.Env, name) })
	if len(secrets) > 0 {
		items = append(items, fmt.Sprintf("your secrets, which an agent could read: `env: [%s]` in %s passes them",
			strings.Join(slices.Compact(secrets), ", "), config.FileName))
	}
	if len(items) > 0 {
		m.notice("Not applied from %s:\n%s", dev.Name, text.Indent(strings.Join(items, "\n")))
	}
}
