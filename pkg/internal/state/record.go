// Package state stores what is known about a repository's sandboxes, and holds the locks on them.
package state

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/docker/compose/v2/pkg/api"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/address"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/definition"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gateway"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/timezone"
)

// Record is what is stored about a sandbox, in <git common dir>/sandbox/<id>/state.json.
// The groups are plain data, and the file has their fields side by side.
type Record struct {
	Identity
	Network
	Stack
	Digests
	Pending
	Uses

	// Problem is why the record cannot be used. The other fields are then guesses, or empty.
	Problem error `json:"-"`

	// root and commonDir are where the repository is now.
	root, commonDir string
	// renamedFrom is the stored branch, until a rename has been recorded.
	renamedFrom string
}

// Identity is which sandbox this is, and where it lives.
type Identity struct {
	ID      string          `json:"id"`
	Branch  string          `json:"branch"`
	Project string          `json:"project"`
	Base    string          `json:"base"`
	Mode    config.Mode     `json:"mode"`
	Engine  engine.Endpoint `json:"engine"`
	// Bases is set if the branch has a base of its own: Base, and then those that would take its place.
	Bases []string `json:"bases,omitempty"`
	// EngineID is the engine's identity at the last start, since an address can come to lead to another engine.
	EngineID string `json:"engineId,omitempty"`
	// NamedAt is when the sandbox took the branch's present name, in Unix time.
	NamedAt int64 `json:"namedAt,omitempty"`
	// FolderName is the name of our worktree below .worktrees, if that is not the branch's: it stays through a rename.
	FolderName string `json:"folderName,omitempty"`
	// GitCommonDir is where the repository was at the last start. It tells a copy of
	// the repository, which must not share sandboxes, from one that has moved.
	GitCommonDir string `json:"repository"`
	// WorktreePath is relative to the main checkout, if the worktree is inside it.
	WorktreePath string `json:"worktree"`
	// WorktreesDir is the folder in which we make the worktree, in the same form, or "" for .worktrees.
	WorktreesDir string `json:"worktrees,omitempty"`
	// Choices is nil in a sandbox of the first release.
	Choices        *definition.Choices `json:"choices,omitempty"`
	User           names.User          `json:"user"`
	DisableSELinux bool                `json:"noLabels,omitempty"`
	// Temporary means that the branch and worktree are removed with the sandbox.
	Temporary   bool   `json:"temporary,omitempty"`
	StartCommit git.ID `json:"origin,omitempty"`
	// PullRequest is the address of the one that was last published.
	PullRequest string `json:"pullRequest,omitempty"`
}

// Network is the ports and subnets that the sandbox holds.
type Network struct {
	Ports []names.Port `json:"ports"`
	// OriginalPorts means that the sandbox publishes on the Compose file's own ports.
	OriginalPorts bool                    `json:"originalPorts,omitempty"`
	NREPLPort     int                     `json:"nreplPort,omitempty"`
	Subnets       map[string]netip.Prefix `json:"subnets,omitempty"`
	// Addresses is the book that our copies of the user's files were last rewritten by.
	Addresses address.Book `json:"addresses,omitzero"`
}

// Stack is what later commands need to know about the Compose project, without loading it.
type Stack struct {
	Services []string `json:"services,omitempty"`
	// Optional are the services that run only when the user asks Compose for them.
	Optional []string `json:"optional,omitempty"`
	// Anonymous has, by service, the keys of the volumes that --renew-volumes empties.
	Anonymous map[string][]string `json:"anonymous,omitempty"`
	// WorkDir is the workspace's working folder, if that is not names.CodeDir.
	WorkDir string `json:"workDir,omitempty"`
	// Included are the files of .worktreeinclude, and IncludeDigest is of that list when they were looked for.
	Included      []string `json:"included,omitempty"`
	IncludeDigest string   `json:"includeDigest,omitempty"`
	// Jobs are the services that may have finished.
	Jobs []string `json:"jobs,omitempty"`
	// Image is the workspace's.
	Image string `json:"image,omitempty"`
	// Platform is that image's, if the definition or DOCKER_DEFAULT_PLATFORM asks for one.
	Platform string `json:"platform,omitempty"`
	// Volumes has the private repository's volume. Only the first release reads it.
	Volumes []engine.Mount `json:"volumes,omitempty"`
	// CodeVolumes are the folders of the code that are volumes.
	CodeVolumes []string `json:"codeVolumes,omitempty"`
	// MadeVolumes are all that the sandbox had on the engine at its last start.
	MadeVolumes []string `json:"madeVolumes,omitempty"`
	// ImageVolumes, GitImage, ImageEnv and ShellEnv are inputs of the project; see project.Placement.
	ImageVolumes map[string][]string `json:"imageVolumes,omitempty"`
	GitImage     string              `json:"gitImage,omitempty"`
	ImageEnv     map[string]string   `json:"imageEnv,omitempty"`
	ShellEnv     map[string]string   `json:"shellEnv,omitempty"`
	// Zone is what the workspace offers for the user's time zone, as of the last start.
	Zone *timezone.Support `json:"zone,omitempty"`
	// SetUp is nil until the commands that set a dev container up have succeeded.
	SetUp *SetUp `json:"setUp,omitempty"`
	// ToolImage is an image that no sandbox can have changed; see definition.Model.ToolImage.
	ToolImage string `json:"toolImage,omitempty"`
	// SubpathBinders are the services that mount a path below the worktree.
	SubpathBinders []string `json:"bindParts,omitempty"`
	// GitCovers has, by service, the paths at which Record.GitCover is mounted.
	GitCovers map[string][]string `json:"gitCovers,omitempty"`
	// HostAccess are the services that can reach the host.
	HostAccess []string           `json:"shared,omitempty"`
	Watches    []definition.Watch `json:"watches,omitempty"`
}

// SetUp is what a dev container's set-up has left outside its volumes.
type SetUp struct {
	// Image has those changes on top of Base. Both are "" if there were none.
	Base  string `json:"base,omitempty"`
	Image string `json:"image,omitempty"`
}

// Digests tell a later start whether anything has changed.
type Digests struct {
	// ApprovedDigest is of the branch's own definition, while that is in use.
	ApprovedDigest string `json:"approved,omitempty"`
	// ProjectDigest is of the project that was last brought up in full.
	ProjectDigest string `json:"applied,omitempty"`
	// PolicyDigest is of the allowlist and limits that came with that project.
	PolicyDigest string `json:"guards,omitempty"`
	// Installed is nil unless the last run of a postSyncIn with inputs has succeeded, and its result is still there.
	Installed *Installed `json:"installed,omitempty"`
}

// Installed is what went into a run of postSyncIn, as two digests.
type Installed struct {
	// Setting is of its command, and of the image, variables and volumes that it ran with.
	Setting string `json:"setting"`
	// Files is of its inputs.
	Files string `json:"files"`
}

// Pending is the work that a start has still to do. A command that was killed leaves it for the next.
type Pending struct {
	CheckoutDue   bool   `json:"checkoutDue,omitempty"`
	IncludesDue   bool   `json:"includesDue,omitempty"`
	PostSyncInDue bool   `json:"postSyncInDue,omitempty"`
	PostCreateDue bool   `json:"postCreateDue,omitempty"`
	DataDue       bool   `json:"dataDue,omitempty"`
	DataFrom      string `json:"dataFrom,omitempty"`
	// InstallCopyDue means that the volumes may hold only a part of Uses.SavedInstall.
	InstallCopyDue bool `json:"installCopyDue,omitempty"`
	// NewIncludes are files that .worktreeinclude has gained, and that a workspace in copy mode has yet to get.
	NewIncludes []string `json:"newIncludes,omitempty"`
	// DataFolders are the ignored folders that are still to be copied.
	DataFolders []string `json:"dataFolders,omitempty"`
	// Origin is set for a sandbox that was started from another's checkpoint.
	Origin *Origin `json:"fromCheckpoint,omitempty"`
	// Rewind is set while a rewind is under way.
	Rewind *Rewind `json:"rewind,omitempty"`
}

// Origin is the checkpoint that a sandbox begins with.
type Origin struct {
	Flag       string `json:"flag"`    // as the user gave it
	Sandbox    string `json:"sandbox"` // its id
	Checkpoint int    `json:"checkpoint"`
	// These say what has yet to get it. The data is Pending.DataDue.
	WorktreeDue  bool `json:"worktreeDue,omitempty"`
	WorkspaceDue bool `json:"workspaceDue,omitempty"`
}

// Rewind is what a rewind has still to do, in that order.
type Rewind struct {
	Checkpoint int `json:"checkpoint"`
	// UndoDue is the checkpoint of the present state. While it is due, nothing has been replaced.
	UndoDue  bool `json:"undoDue,omitempty"`
	CodeDue  bool `json:"codeDue,omitempty"`
	DataDue  bool `json:"dataDue,omitempty"`
	StartDue bool `json:"startDue,omitempty"`
	// DataIsTorn means that some of the data may have been replaced, and some not.
	DataIsTorn bool `json:"dataIsTorn,omitempty"`
	// Undo is the name of that checkpoint.
	Undo string `json:"undo,omitempty"`
}

// IsMidRewind reports whether a rewind has replaced only a part of the code or the data.
func (r Record) IsMidRewind() bool {
	return r.Rewind != nil && !r.Rewind.UndoDue && (r.Rewind.CodeDue || r.Rewind.DataDue)
}

// RefuseIfMidRewind is for a command that would build on that state.
func (r Record) RefuseIfMidRewind() error {
	if !r.IsMidRewind() {
		return nil
	}
	return fmt.Errorf("a rewind of sandbox %q has not finished; `docker sandbox rewind %s` finishes it",
		r.Branch, text.Quote(r.Branch))
}

// SetEmpty says whether the sandbox holds nothing yet, and so needs its included files and both hooks.
func (r *Record) SetEmpty(empty bool) {
	r.IncludesDue, r.PostSyncInDue, r.PostCreateDue = empty, empty, empty
	if empty {
		r.SetUp, r.Installed = nil, nil
	}
}

// Describe notes what later commands need to know about a generated project.
func (r *Record) Describe(generated *types.Project) {
	workspace := generated.Services[names.Workspace]
	r.Image = api.GetImageNameOrDefault(workspace, r.Project)
	r.Platform = engine.PlatformOf(generated, workspace)
	r.Services = project.Started(generated)
	r.Optional = slices.Sorted(maps.Keys(generated.DisabledServices))
	r.WorkDir = ""
	if workspace.WorkingDir != names.CodeDir {
		r.WorkDir = workspace.WorkingDir
	}
	r.Jobs = project.Jobs(generated)
	r.SubpathBinders = slices.DeleteFunc(slices.Clone(r.Services), func(name string) bool {
		return !project.MountsPartOf(generated, generated.Services[name], r.Worktree())
	})
	r.GitCovers = project.GitCovers(generated, r.GitCover())
	r.Volumes = []engine.Mount{r.RepositoryMount(r.Mode)}
	r.CodeVolumes = nil
	for _, volume := range workspace.Volumes {
		folder, nested := strings.CutPrefix(volume.Target, names.CodeDir+"/")
		if nested && volume.Type == types.VolumeTypeVolume {
			r.CodeVolumes = append(r.CodeVolumes, folder)
		}
	}
}

// Chosen returns the sandbox's Choices, which are empty if it has none.
func (r Record) Chosen() definition.Choices { return *cmp.Or(r.Choices, &definition.Choices{}) }

// IsOfFirstRelease reports whether the sandbox keeps the rules of the first release.
func (r Record) IsOfFirstRelease() bool { return r.Choices == nil }

// HasYetToChoose reports whether no start has made the sandbox's Choices.
func (r Record) HasYetToChoose() bool { return r.Choices != nil && r.Choices.Template == "" }

// StartedPorts leaves out the ports of the Optional services.
func (r Record) StartedPorts() []names.Port {
	return slices.DeleteFunc(slices.Clone(r.Ports), func(port names.Port) bool { return slices.Contains(r.Optional, port.Service) })
}

// URL returns where a browser finds a port, and whether the port is likely to be for one.
func (r Record) URL(port names.Port) (url string, isWeb bool) {
	route := address.Route{Published: port.Published, Scheme: address.UsualScheme(port.Target)}
	if at := slices.IndexFunc(r.Addresses.Routes, func(known address.Route) bool { return known.Published == port.Published }); at >= 0 {
		route = r.Addresses.Routes[at]
	}
	return r.Addresses.URL(route), route.Scheme != "" && port.Protocol == "tcp" && port.Published != r.NREPLPort
}

// URLs returns those of StartedPorts that are for a browser.
func (r Record) URLs() []string {
	urls := []string{}
	for _, port := range r.StartedPorts() {
		if url, isWeb := r.URL(port); isWeb {
			urls = append(urls, url)
		}
	}
	return urls
}

// RepositoryMount returns the volume that holds the sandbox's private repository in a mode.
func (r Record) RepositoryMount(mode config.Mode) engine.Mount {
	key, target := names.RepositoryVolume(mode)
	return engine.Mount{Source: r.Project + "_" + key, Target: target}
}

// Contained reports whether the sandbox was started with network.allow.
func (r Record) Contained() bool { return slices.Contains(r.Services, gateway.Service) }

// AppServices leaves out our own services, whose restart would end shells and agents.
func (r Record) AppServices() []string {
	return slices.DeleteFunc(slices.Clone(r.Services), func(name string) bool {
		return name == names.Workspace || name == names.Forwarder(names.Workspace) || name == gateway.Service
	})
}

// WasMadeOn reports whether an engine is the sandbox's. A record of the first release has only the address to go by.
func (r Record) WasMadeOn(identity, host string) bool {
	if r.EngineID == "" {
		return host == r.Engine.Host
	}
	return identity == r.EngineID
}

// ForgetAdvice is the last resort for a sandbox whose engine cannot be reached.
func (r Record) ForgetAdvice() string {
	return "Only if that engine is gone for good, `docker sandbox clean --force " + text.Quote(r.Branch) +
		"` forgets the sandbox, with any work that was not synced"
}

func (r Record) isWhole(id string) bool {
	return r.ID == id && r.Branch != "" && r.Project != "" && r.WorktreePath != "" && r.Engine.Host != "" &&
		(r.Mode == config.Mount || r.Mode == config.Copy)
}
