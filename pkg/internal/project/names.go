package project

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
)

// Labels on what we create. Resources are found by label, never by name.
const (
	LabelID     = "docker-sandbox.id"
	LabelBranch = "docker-sandbox.branch"
	LabelShared = "docker-sandbox.shared" // caches, logins and template images
)

// The workspace service and its paths.
const (
	Workspace = "workspace"
	CodeDir   = "/workspace"
	HomeDir   = "/home/sandbox"
	// HomeVolume is the key of the volume at HomeDir.
	HomeVolume = "sandbox-home"
)

var notSlug = regexp.MustCompile(`[^a-z0-9]+`)

// Slug reduces text to what Compose and DNS accept in a name.
func Slug(text string, length int) string {
	slug := strings.Trim(notSlug.ReplaceAllString(strings.ToLower(text), "-"), "-")
	return cmp.Or(strings.TrimRight(slug[:min(len(slug), length)], "-"), "x")
}

// ID names the sandbox of branch in the repository whose real path is root.
func ID(root, branch string) string {
	return Slug(branch, 30) + "-" + Digest(root, branch)[:8]
}

// RepositoryVolume returns the key of the volume that holds the private repository
// in a mode, and where the workspace mounts it.
func RepositoryVolume(mode config.Mode) (key, target string) {
	if mode == config.Copy {
		return codeVolume, CodeDir
	}
	return gitVolume, PrivateGitDir
}

// Name returns the Compose project's name.
func Name(root, id string) string { return Slug(filepath.Base(root), 20) + "-sandbox-" + id }

// Digest hashes a list of strings.
func Digest(parts ...string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(parts, "\x00"))))
}

// SharedName names a volume that belongs to no project.
func SharedName(name string) string { return "docker-sandbox-" + name }

func isShared(name string) bool {
	return strings.HasPrefix(name, SharedName("")) && !strings.Contains(name, "_")
}
