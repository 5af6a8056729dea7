package worktree

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/dockerignore"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/fspath"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// Hazard is a way in which the user's own tools go wrong with other branches inside their checkout.
type Hazard struct {
	ID   string
	Text string // names the line that prevents it, if there is one
}

// MoveAdvice is the way out of every Hazard.
func MoveAdvice(root string) string {
	return fmt.Sprintf("`worktrees: ../%s.worktrees` in %s puts new worktrees beside the repository instead", filepath.Base(root), config.FileName)
}

// Hazards returns those of the main checkout at root, if the folder of the worktrees is inside it.
// builds come from project.WholeBuilds.
func Hazards(root, worktrees string, builds []types.BuildConfig) (hazards []Hazard) {
	dir, inside := fspath.Below(root, worktrees)
	checkout, err := os.OpenRoot(root)
	if !inside || err != nil {
		return nil
	}
	defer checkout.Close()
	if file := ignoreFileLacking(checkout, dir, builds); file != "" {
		hazards = append(hazards, Hazard{ID: "build", Text: fmt.Sprintf(
			"a `COPY .` in your own `docker build` would put %s/ in the image, with other branches and their .env; add the line `%[1]s` to %s", dir, file)})
	}
	var manifest struct {
		Workspaces                    json.RawMessage
		Dependencies, DevDependencies map[string]json.RawMessage
	}
	settings := ReadSettings(checkout.FS(), []string{"package.json"})
	_ = json.Unmarshal(bytes.TrimPrefix(settings["package.json"], []byte("\ufeff")), &manifest)
	for _, runner := range []struct{ name, files, line string }{
		{"jest", "jest.config.*", `modulePathIgnorePatterns: ["<rootDir>/` + dir + `/"]`},
		{"vitest", "vite*.config.*", `test: {exclude: [...configDefaults.exclude, "` + dir + `/**"]}`},
	} {
		files, _ := fs.Glob(checkout.FS(), runner.files)
		isUsed := manifest.DevDependencies[runner.name] != nil || manifest.Dependencies[runner.name] != nil ||
			slices.ContainsFunc(files, func(file string) bool { return strings.HasPrefix(file, runner.name) })
		contents := slices.Collect(maps.Values(ReadSettings(checkout.FS(), append(files, "package.json"))))
		if isUsed && !bytes.Contains(bytes.Join(contents, nil), []byte(dir)) {
			hazards = append(hazards, Hazard{ID: runner.name, Text: fmt.Sprintf(
				"%s in the main checkout would run other branches' tests, in %s/; add `%s` to its settings", runner.name, dir, runner.line)})
		}
	}
	if _, err := checkout.Stat("pnpm-workspace.yaml"); err == nil || manifest.Workspaces != nil {
		hazards = append(hazards, Hazard{ID: "workspaces", Text: fmt.Sprintf("Node on the host, in a worktree below %s/, finds the main checkout's "+
			"node_modules, and so its workspaces in place of the branch's; run it in the sandbox", dir)})
	}
	return hazards
}

// ignoreFileLacking returns the ignore file that lets dir into a build, or "".
func ignoreFileLacking(checkout *os.Root, dir string, builds []types.BuildConfig) string {
	if _, err := checkout.Stat("Dockerfile"); err == nil {
		builds = append(builds, types.BuildConfig{Dockerfile: "Dockerfile"})
	}
	for _, build := range builds {
		build.Context = checkout.Name()
		files := dockerignore.Files(&build)
		lines, _ := dockerignore.Read(checkout, files)
		if patterns, err := dockerignore.NewPatterns(lines); err != nil || patterns.Match(dir+"/branch/.env") {
			continue
		}
		name, _ := fspath.Below(checkout.Name(), files[0])
		if _, err := checkout.Stat(name); err != nil {
			name = ".dockerignore"
		}
		return name
	}
	return ""
}

// MentionHazards tells the user of those that they have not been told of in this repository.
func (h *Host) MentionHazards(ctx context.Context, hazards []Hazard) {
	file := filepath.Join(h.Repo.CommonDir, "sandbox", "mentioned.json")
	mentioned, _, _ := store.Read[[]string](file) // at worst they are told again
	hazards = slices.DeleteFunc(hazards, func(hazard Hazard) bool { return slices.Contains(mentioned, hazard.ID) })
	if len(hazards) == 0 || ctx.Err() != nil {
		return
	}
	var lines []string
	for _, hazard := range hazards {
		lines, mentioned = append(lines, hazard.Text), append(mentioned, hazard.ID)
	}
	h.Events.Say("The worktrees are inside your checkout, so:\n%s\n%s. `docker sandbox doctor` repeats this.",
		text.Indent(strings.Join(lines, "\n")), MoveAdvice(h.Repo.Root))
	_ = store.Write(file, mentioned)
}
