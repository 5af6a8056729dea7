package e2e

import (
	"cmp"
	"os"
	"runtime"
	"testing"

	"gotest.tools/v3/assert"
)

// otherArchitecture is not the engine's.
func otherArchitecture() string {
	if runtime.GOARCH == "arm64" {
		return "amd64"
	}
	return "arm64"
}

func (u user) architectureOf(branch, service string) string {
	u.t.Helper()
	image := u.run("docker", "inspect", "--format", "{{.Config.Image}}", u.container(branch, service))
	return u.run("docker", "image", "inspect", "--format", "{{.Architecture}}", image)
}

// useBuilderElsewhere makes the user's default builder one that cannot build for the engine.
func (u user) useBuilderElsewhere() user {
	u.t.Helper()
	installBuildx(u)
	u.run("docker", "buildx", "create", "--name", "elsewhere", "--driver", "remote", "unix://"+u.home+"/no-builder.sock")
	return u.with("BUILDX_BUILDER=elsewhere")
}

func TestBuildsAreForThePlatformThatTheServiceRunsOn(t *testing.T) {
	t.Parallel()
	r, _ := newStackRepo(t, idleAnchor+`
services:
  app: {<<: *idle, image: app, platform: "${APP_PLATFORM:-}", build: {context: ., args: [BASE]}}`)
	// Nothing of the base's platform is left in the last stage, so only what the builder is told decides.
	r.commitFiles(map[string]string{
		"Dockerfile": "ARG BASE\nFROM --platform=$BUILDPLATFORM $BASE AS base\nFROM scratch\nCOPY --from=base / /\n",
	})
	r.configure("workspace: {service: app}\n")
	r = r.with("BASE=" + cmp.Or(os.Getenv("SANDBOX_ALPINE_IMAGE"), "node:22.22.0-alpine"))
	t.Cleanup(func() { r.must("clean", "topic", "--force", "--images") })

	for _, c := range []struct{ variable, architecture string }{
		{"APP_PLATFORM", otherArchitecture()}, {"APP_PLATFORM", runtime.GOARCH}, {"DOCKER_DEFAULT_PLATFORM", otherArchitecture()},
	} {
		r.with(c.variable + "=linux/" + c.architecture).start("topic")
		assert.Equal(t, r.architectureOf("topic", "app"), c.architecture, c.variable)
		assert.Equal(t, r.architectureOf("topic", "workspace"), c.architecture, c.variable)
	}
}

func TestOurImagesAreBuiltWhateverTheDefaultBuilder(t *testing.T) {
	t.Parallel()
	r, _ := newStackRepo(t, idleAnchor+"services: {app: {<<: *idle}}")
	r.configure("workspace: {service: app}\n")
	r = r.with("IDLE_IMAGE=" + r.variantOf(nodeImage())).useBuilderElsewhere()
	r.run("sh", "-ec", `docker context create desktop --docker "host=$DOCKER_HOST"`)
	assertContains(t, r.with("DOCKER_HOST=", "DOCKER_CONTEXT=desktop").start("topic").Stderr(), "Building")
}
