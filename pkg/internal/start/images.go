package start

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/bounded"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/pathguard"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
)

// ensureImages pulls and builds the images, and records what the project takes from them.
// From here until the start ends, the record has no ProjectDigest.
func (a *attempt) ensureImages(ctx context.Context) (err error) {
	images, record := a.plan.engine.Images, a.sandbox.Record()
	before := record
	record.GitImage = "" // our layers can be built only once the image below them exists
	if before.GitImage != "" {
		if a.generated, err = a.generate(ctx, record); err != nil {
			return err
		}
	}
	var rebuild []string
	if a.request.Build {
		rebuild = a.generated.project.ServiceNames()
	}
	if err := a.build(ctx, a.generated.project, rebuild); err != nil {
		return err
	}
	if err := a.ensureLayers(ctx); err != nil {
		return err
	}
	if len(a.layers) > 0 {
		record.GitImage = a.layers[len(a.layers)-1]
	}
	if err := a.noteUses(ctx); err != nil {
		return err
	}
	if !a.plan.model.NeedsUserLayer() {
		record.ImageEnv, record.ShellEnv = nil, nil
	} else if record.GitImage != before.GitImage {
		if record.ImageEnv, record.ShellEnv, err = a.probeShell(ctx, record.GitImage); err != nil {
			return err
		}
	}
	if setUp := record.SetUp; setUp != nil && setUp.Image != "" {
		if present, err := images.HasImage(ctx, setUp.Image); err != nil {
			return err
		} else if !present || setUp.Base != record.GitImage {
			record.SetUp = nil
		}
	}
	if record.ImageVolumes, err = images.ImageVolumes(ctx, a.generated.project); err != nil {
		return err
	}
	if err := a.guardNewImages(ctx, record); err != nil {
		return err
	}
	return a.sandbox.Update(ctx, func(stored *state.Record) {
		stored.GitImage, stored.ImageVolumes, stored.SetUp = record.GitImage, record.ImageVolumes, record.SetUp
		stored.ImageEnv, stored.ShellEnv = record.ImageEnv, record.ShellEnv
		stored.ProjectDigest = ""
	})
}

// noteUses tells prune which shared images and caches the stack has.
func (a *attempt) noteUses(ctx context.Context) error {
	images, caches := project.Shared(a.generated.project)
	for _, layer := range a.generated.firstLayers {
		images = append(images, layer.Image)
	}
	a.sandbox.NoteCaches(ctx, caches...)
	return a.sandbox.NoteImages(ctx, "stack", append(images, a.layers...))
}

// build makes sure of a project's images. A build that needs git gets a copy of its context, with a repository of its own.
func (a *attempt) build(ctx context.Context, p *types.Project, rebuild []string) error {
	for _, layer := range a.generated.firstLayers {
		if _, err := a.plan.engine.Images.EnsureLayer(ctx, layer); err != nil {
			return fmt.Errorf("prepare %s for your company's network: %w", layer.Base, err)
		}
	}
	record := a.sandbox.Record()
	root, err := os.OpenRoot(record.Worktree())
	if err != nil {
		return err
	}
	defer root.Close()
	copier := pathguard.ContextCopier{Worktree: root, Dir: filepath.Join(record.Dir(), "build")}
	_ = os.RemoveAll(copier.Dir) // of a build that was killed
	defer os.RemoveAll(copier.Dir)

	mayMissGit := false
	p, _ = p.WithServicesEnabled() // a deep copy
	for name, service := range p.Services {
		sees, needs := pathguard.SeesGit(root, service.Build)
		mayMissGit = mayMissGit || sees && !needs
		if !needs {
			continue
		}
		present, err := a.plan.engine.Images.HasImageFor(ctx, service.Image, service.Platform)
		if err == nil && (!present || slices.Contains(rebuild, name)) {
			err = a.copyWithRepository(ctx, &copier, service.Build)
		}
		if err != nil {
			return fmt.Errorf("service %q: %w", name, err)
		}
	}
	err = a.plan.engine.Images.EnsureImages(ctx, p, rebuild...)
	if _, failed := errors.AsType[*engine.BuildError](err); failed && mayMissGit && ctx.Err() == nil {
		return fmt.Errorf("%w\nIf the build runs git: a worktree's .git is only a link to the host's. "+
			"A Dockerfile that mentions .git, even in a comment, gets a repository in its place", err)
	}
	return err
}

func (a *attempt) copyWithRepository(ctx context.Context, copier *pathguard.ContextCopier, build *types.BuildConfig) error {
	defer a.events.SlowStep("Copying the branch for a build that uses git")()
	if err := os.MkdirAll(copier.Dir, 0o700); err != nil {
		return err
	}
	if err := copier.Copy(build); err != nil {
		return err
	}
	return a.link.Tree().PutRepositoryIn(ctx, build.Context)
}

// The scripts of the layer that adds git.
var (
	linkHome      = []string{"sh", "-c", `[ ! -f "$0" ] || sh "$0"`, "/opt/sandbox-user/link-home.sh"}
	printShellEnv = []string{"sh", "/opt/sandbox-user/shell-env.sh"}
)

// probeShell returns the variables of an image with our layer, and those that its user's shell sets besides.
func (a *attempt) probeShell(ctx context.Context, image string) (imageEnv, shellEnv map[string]string, err error) {
	record, output := a.sandbox.Record(), bounded.Head{Limit: 256 << 10}
	helper := engine.Helper{Image: image, User: record.User.String()}
	if err := a.plan.engine.Containers.RunInHelper(ctx, record.Project, helper, engine.Process{Args: printShellEnv, Stdout: &output}); err != nil {
		return nil, nil, fmt.Errorf("read the variables of the workspace's image: %w", err)
	}
	imageEnv, shellEnv = parseShellProbe(output.String())
	return imageEnv, shellEnv, nil
}

// ofOneShell matches the variables that describe a process or its terminal, and no tool.
var ofOneShell = regexp.MustCompile(`^(_|HOME|HOSTNAME|(OLD)?PWD|SHLVL|PS\d|PROMPT_COMMAND|TERM|LS_COLORS|USER|LOGNAME|SANDBOX_EXEC|BASH_FUNC_.*)$`)

func parseShellProbe(output string) (imageEnv, shellEnv map[string]string) {
	parse := func(entries string) map[string]string {
		variables := map[string]string{}
		for entry := range strings.SplitSeq(strings.ToValidUTF8(entries, ""), "\x00") {
			if name, value, ok := strings.Cut(entry, "="); ok && name != "" && !ofOneShell.MatchString(name) {
				variables[name] = value
			}
		}
		return variables
	}
	plain, ofShell, _ := strings.Cut(output, "\x00--\x00")
	imageEnv, shellEnv = parse(plain), parse(ofShell)
	// A login shell resets the PATH, which loses the image's folders.
	folders := strings.Split(imageEnv["PATH"], ":")
	added := slices.DeleteFunc(strings.Split(shellEnv["PATH"], ":"), func(folder string) bool {
		return folder == "" || slices.Contains(folders, folder) || strings.HasSuffix(folder, "/games")
	})
	shellEnv["PATH"] = strings.Join(append(added, folders...), ":")
	maps.DeleteFunc(shellEnv, func(name, value string) bool { return imageEnv[name] == value })
	maps.Copy(imageEnv, shellEnv)
	imageEnv["HOME"] = names.HomeDir
	return imageEnv, shellEnv
}
