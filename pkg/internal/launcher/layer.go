package launcher

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/agent"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/company"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/definition"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
)

const (
	layerNode = "/opt/agent/node/bin/node"
	// muslNodeImage installs the agent for Alpine-based workspaces.
	muslNodeImage = "node:22.22.0-alpine"
)

// ImageBuilder is the part of an engine that makes an agent's image.
type ImageBuilder interface {
	EnsureImages(ctx context.Context, p *types.Project, rebuild ...string) error
	EnsureLayer(ctx context.Context, layer engine.Layer) (string, error)
}

// layerOptions say what an agent's layer goes on.
type layerOptions struct {
	base     string // empty for the image of the plain template
	platform string // that the base was asked for, if any
	musl     bool
	config   config.Config
	fresh    bool
}

// ensureImage returns the base image with the agent on top.
func ensureImage(ctx context.Context, e ImageBuilder, chosen *agent.Adapter, options layerOptions) (string, error) {
	if chosen.IsCustom() {
		return options.base, nil
	}
	templatesDir, err := definition.TemplatesDir()
	if err != nil {
		return "", err
	}
	plain, err := project.Plain(ctx, templatesDir, options.config.Variables)
	if err != nil {
		return "", err
	}
	node := *plain.Services[names.Workspace].Build.Args["NODE_IMAGE"]
	if options.musl {
		const variable = "SANDBOX_ALPINE_NODE_IMAGE"
		node = cmp.Or(os.Getenv(variable), options.config.Variables[variable], muslNodeImage)
	}
	base, platform := options.base, options.platform
	if base == "" {
		platform = plain.Services[names.Workspace].Platform
	}
	certificates, err := company.LoadCertificates(options.config)
	if err != nil {
		return "", err
	}
	if len(certificates) > 0 {
		layers := project.Layers{Templates: templatesDir, Certificates: certificates}
		if node, err = e.EnsureLayer(ctx, layers.TrustOn(node, platform)); err != nil {
			return "", err
		}
		layers.PutUnder(plain) // which starts from that same image
	}
	if base == "" {
		base = plain.Services[names.Workspace].Image
		if err := e.EnsureImages(ctx, plain); err != nil {
			return "", err
		}
	}
	npmPackage, version := chosen.Package()
	image, err := e.EnsureLayer(ctx, engine.Layer{
		Name: chosen.Name(), Context: filepath.Join(templatesDir, "agent"), Fresh: options.fresh,
		Base: base, Platform: platform,
		Args: map[string]string{
			"NODE_IMAGE": node, "WORKSPACE_IMAGE": base, "PACKAGE": npmPackage + "@" + version, "PROGRAM": chosen.Name(),
		},
	})
	if err != nil && ctx.Err() == nil {
		return "", fmt.Errorf("cannot add %s %s to the image %s. The build needs npm's registry "+
			"(behind a company's proxy, HTTPS_PROXY and `certificates` in your config.yaml), "+
			"and an image that can run Node 22, such as one based on Debian 11 or Alpine; "+
			"use such an image, or install an agent in yours and set agent.command: %w",
			chosen.Name(), version, base, err)
	}
	return image, err
}
