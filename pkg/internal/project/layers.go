package project

import (
	"cmp"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	templates "github.com/docker-sandbox/docker-sandbox/compose-templates"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/company"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/definition"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gateway"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// Layers describes the builds that add the user's certificates and tools to an image. On gives each its base.
type Layers struct {
	Templates    string // from definition.TemplatesDir
	Certificates company.Certificates
}

func (l Layers) layer(name string, files map[string]string) engine.Layer {
	return engine.Layer{Name: name, Context: filepath.Join(l.Templates, name), Files: files}
}

// Trust adds the certificates.
func (l Layers) Trust() engine.Layer {
	return l.layer("trust", map[string]string{"company.pem": l.Certificates.PEM()})
}

// Packages installs packages. Their order makes no difference to the image, but is that of its exit codes.
func (l Layers) Packages(sorted []string) engine.Layer {
	return l.layer("packages", map[string]string{"packages.txt": strings.Join(sorted, "\n") + "\n"})
}

// Setup runs a command as root.
func (l Layers) Setup(command string) engine.Layer {
	variables := ""
	for _, entry := range browserFolders(command) {
		variables += entry + "\n"
	}
	return l.layer("setup", map[string]string{"command.txt": command + "\n", "variables.txt": variables})
}

// browserFolders returns the variables that move a set-up's browsers out of root's home, where the workspace's user
// would not look. Other tools keep theirs in the user's home, which outlasts the container.
func browserFolders(setup string) (variables []string) {
	for tool, name := range map[string]string{
		"playwright": "PLAYWRIGHT_BROWSERS_PATH", "puppeteer": "PUPPETEER_CACHE_DIR", "cypress": "CYPRESS_CACHE_FOLDER",
	} {
		if strings.Contains(setup, tool) {
			variables = append(variables, name+"=/opt/sandbox-browsers/"+tool)
		}
	}
	slices.Sort(variables)
	return variables
}

// named returns a layer on base whose image has a name before it is built, or base is pulled.
func named(layer engine.Layer, base, platform string) engine.Layer {
	context, _ := fs.Sub(templates.FS, layer.Name)
	content, _ := definition.DigestTree(context) // embedded files can be read
	parts := []string{content, base, platform}
	for _, name := range slices.Sorted(maps.Keys(layer.Files)) {
		parts = append(parts, layer.Files[name])
	}
	layer = layer.On(base, platform)
	layer.Image = "docker-sandbox/" + layer.Name + ":" + names.Digest(parts...)[:12]
	return layer
}

// TrustOn is Trust for a base that the engine need not have yet.
func (l Layers) TrustOn(base, platform string) engine.Layer { return named(l.Trust(), base, platform) }

// baseArguments are those with which the templates' Dockerfiles choose the image that runs their steps.
// A Dockerfile that has several copies from the later ones.
var baseArguments = []string{"IMAGE", "CLOJURE_IMAGE", "DEBIAN_IMAGE", "GO_IMAGE", "PYTHON_IMAGE", "NODE_IMAGE"}

// PutUnder has the shared builds of a generated project start from images that trust the certificates. Under a
// gateway that has an upstream proxy it also puts the program for its tunnels. It returns the layers to build first.
func (l Layers) PutUnder(p *types.Project) (first []engine.Layer) {
	for _, name := range p.ServiceNames() {
		service := p.Services[name]
		argument, base := baseOf(service)
		var under []engine.Layer
		if base != "" && len(l.Certificates) > 0 {
			under = append(under, l.TrustOn(base, service.Platform))
			base = under[0].Image
		}
		if name == gateway.Service && service.Labels[names.LabelProxy] != "" {
			under = append(under, named(l.Packages([]string{gateway.TunnelPackage}), base, service.Platform))
		}
		if len(under) == 0 {
			continue
		}
		base = under[len(under)-1].Image
		service.Build.Args = types.MappingWithEquals{}.OverrideBy(service.Build.Args)
		service.Build.Args[argument] = &base
		renameImage(p, service.Image, service.Image+"-"+names.Digest(base)[:8])
		first = append(first, under...)
	}
	return first
}

// baseOf returns nothing for a service whose build is not shared, or has none of baseArguments.
func baseOf(service types.ServiceConfig) (argument, image string) {
	if service.Build == nil || service.Build.Labels[names.LabelGlobal] == "" {
		return "", ""
	}
	arguments := service.Build.Args.ToMapping()
	if service.Name == gateway.Service {
		return "DEBIAN_IMAGE", cmp.Or(arguments["DEBIAN_IMAGE"], gateway.BaseImage)
	}
	for _, name := range baseArguments {
		if arguments[name] != "" {
			return name, arguments[name]
		}
	}
	return "", ""
}

func renameImage(p *types.Project, old, name string) {
	for key, service := range p.Services {
		if service.Image == old {
			service.Image = name
			p.Services[key] = service
		}
	}
}

// IsTrusting reports whether PutUnder, given any certificates, puts them under a service's build.
func IsTrusting(service types.ServiceConfig) bool {
	_, base := baseOf(service)
	return base != ""
}

// browserMemory is the size of /dev/shm. Browsers crash on large pages with the engine's 64 MB. Only its use counts.
const browserMemory = 1 << 30

// useLayers has the workspace run on the image that has our layers, once that is built.
func (g *generator) useLayers(workspace *types.ServiceConfig) {
	settings := g.model.Config.Workspace
	hasTools := len(settings.Packages) > 0 || settings.Setup != ""
	needsTrust := len(g.Certificates) > 0 && !IsTrusting(*workspace)
	if hasTools || len(g.Certificates) > 0 {
		// The image's name is known only after its build, so this is what tells a start that one is due.
		packages := slices.Sorted(slices.Values(settings.Packages))
		inputs := names.Digest(workspace.Image, strings.Join(packages, " "), settings.Setup, g.Certificates.PEM())
		workspace.Labels = workspace.Labels.Add(names.LabelLayers, inputs[:12])
	}
	if hasTools {
		workspace.ShmSize = cmp.Or(workspace.ShmSize, browserMemory)
		// Chromium's own sandbox cannot start without privileges. Playwright leaves it off by itself.
		variables := append(browserFolders(settings.Setup), "PUPPETEER_DANGEROUS_NO_SANDBOX=true")
		workspace.Environment.OverrideBy(types.NewMappingWithEquals(variables))
	}
	if g.GitImage != "" && (hasTools || needsTrust || g.model.NeedsUserLayer()) {
		workspace.Image, workspace.Build, workspace.PullPolicy = g.GitImage, nil, types.PullPolicyNever
		g.addShellEnvironment(workspace)
	}
}
