// Package names holds what every part of a sandbox must agree on: ids, labels, fixed paths, users and ports.
package names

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
	LabelPrefix = "docker-sandbox."
	LabelID     = "docker-sandbox.id"
	LabelBranch = "docker-sandbox.branch"
	// LabelActivity, on an agent's container, is the id of that agent's record.
	LabelActivity = "docker-sandbox.activity"
	// LabelJob, on a helper container, says what it is for.
	LabelJob = "docker-sandbox.job"
	// LabelLayers, on the workspace, is a digest of what our layers add to its image.
	LabelLayers = "docker-sandbox.layers"
	// LabelProxy marks a service whose variables name a company's proxy. They get its login when it is created.
	LabelProxy = "docker-sandbox.proxy"
	// LabelOnBranch marks one of our layers on top of an image that was built from a branch.
	LabelOnBranch = "docker-sandbox.on-branch"
	// LabelRepository, on a saved install, is the main checkout of its repository.
	LabelRepository = "docker-sandbox.repository"
	// LabelRepository is also on a Swarm's jobs and secrets, as the address on the forge. The next two are on the jobs.
	LabelBatch  = "docker-sandbox.batch"
	LabelIssues = "docker-sandbox.issues"
	// LabelGlobal marks what belongs to no one sandbox: caches, logins and template images.
	LabelGlobal = "docker-sandbox.shared"
)

// Workspace is the service that shells, hooks and agents run in.
const Workspace = "workspace"

// PlatformVariable gives the platform of the services that name none.
const PlatformVariable = "DOCKER_DEFAULT_PLATFORM"

// Forwarder names the service that relays ports inside another service's network.
func Forwarder(service string) string { return service + "-localhost" }

// Paths in the workspace.
const (
	CodeDir = "/workspace"
	HomeDir = "/home/sandbox"
	// OwnDir holds what we give a container besides those.
	OwnDir = "/sandbox"
	// PrivateGitDir is the private repository in mount mode.
	PrivateGitDir = "/sandbox/git"
	// GitCoverLine is what the code's .git holds in a container, in mount mode.
	GitCoverLine = "gitdir: " + PrivateGitDir
	// PortFile, at the top of the code, tells editors where the nREPL is.
	PortFile = ".nrepl-port"
)

// Keys of the volumes that we add to a Compose project.
const (
	// InlineVolume holds configs and secrets; see project.InlineFile.
	InlineVolume = "sandbox-inline"
	HomeVolume   = "sandbox-home" // at HomeDir
	CodeVolume   = "sandbox-code" // at CodeDir, in copy mode
	GitVolume    = "sandbox-git"  // at PrivateGitDir, in mount mode
)

// CheckpointVolumeKey is that of the volume with the data of a sandbox's checkpoints. No service mounts it.
const CheckpointVolumeKey = "sandbox-checkpoints"

// CheckpointVolume names that volume.
func CheckpointVolume(project string) string { return project + "_" + CheckpointVolumeKey }

// Idle is a command that keeps a container running, and needs only a shell's usual utilities.
var Idle = []string{"tail", "-f", "/dev/null"}

// User is who the workspace runs as.
type User struct{ UID, GID int }

func (u User) String() string { return fmt.Sprintf("%d:%d", u.UID, u.GID) }

// ObjectsDir is where the host's nth object folder is mounted.
func ObjectsDir(n int) string { return fmt.Sprintf("/sandbox/objects/%d", n) }

// Digest hashes a list of strings.
func Digest(parts ...string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(parts, "\x00"))))
}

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

// Project returns the name of a sandbox's Compose project.
func Project(root, id string) string { return Slug(filepath.Base(root), 20) + "-sandbox-" + id }

// RepositoryVolume returns the key of the volume that holds the private repository
// in a mode, and where the workspace mounts it.
func RepositoryVolume(mode config.Mode) (key, target string) {
	if mode == config.Copy {
		return CodeVolume, CodeDir
	}
	return GitVolume, PrivateGitDir
}

// IsRepositoryVolume reports whether the volume with this key holds the private repository.
func IsRepositoryVolume(key string) bool { return key == CodeVolume || key == GitVolume }

// VolumeKey returns the key of a volume that we declare for one owner and purpose.
func VolumeKey(owner, purpose string) string {
	return Slug(owner+" "+purpose, 50) + "-" + Digest(owner, purpose)[:6]
}

// FolderVolume returns the key of the volume that replaces an ignored folder in copy mode.
func FolderVolume(folder string) string { return VolumeKey("folder", folder) }

// SetUpImage names, without its tag, the image that holds what a dev container's commands have installed.
func SetUpImage(project string) string { return project + "-set-up" }

// GlobalVolume names a volume that belongs to no project.
func GlobalVolume(name string) string { return "docker-sandbox-" + name }

// IsGlobalVolume reports whether name came from GlobalVolume. A project's volumes have an underscore.
func IsGlobalVolume(name string) bool {
	return strings.HasPrefix(name, GlobalVolume("")) && !strings.Contains(name, "_")
}

// SharedProject is the Compose project that builds the images which belong to no sandbox.
const SharedProject = "docker-sandbox"

// IsSharedImage reports whether an image's name is that of a template's build, or of one of our layers.
func IsSharedImage(name string) bool { return strings.HasPrefix(name, SharedProject+"/") }

var sandboxProject = regexp.MustCompile(`^[a-z0-9-]+-sandbox-[a-z0-9-]+-[0-9a-f]{8}$`)

// IsSandboxProject reports whether name has the form of those that Project returns.
func IsSandboxProject(name string) bool { return sandboxProject.MatchString(name) }

// InstallVolume names the volume that keeps one result of postSyncIn. key is a Digest.
func InstallVolume(key string) string { return GlobalVolume("install-" + key[:24]) }

var (
	installVolume  = regexp.MustCompile(`^docker-sandbox-install-[0-9a-f]{24}$`)
	downloadVolume = regexp.MustCompile(`^docker-sandbox-[^_]+-cache-\d+$`)
)

// IsInstallVolume reports whether name came from InstallVolume.
func IsInstallVolume(name string) bool { return installVolume.MatchString(name) }

// IsCacheVolume reports whether a volume holds only what can be got again: it is a saved install,
// or a template's shared volume whose key ends in "-cache".
func IsCacheVolume(name string) bool {
	return IsInstallVolume(name) || downloadVolume.MatchString(name)
}

// ImageFor returns the name of one of our shared images when it is built for a platform, which may be "".
func ImageFor(image, platform string) string {
	if platform == "" {
		return image
	}
	return image + "-" + Slug(platform, 30)
}
