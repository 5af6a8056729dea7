// Package toolchain reads from a repository's own files which template it needs, at which versions,
// and which of its folders hold what a build makes.
package toolchain

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

// language is one built-in template.
type language struct {
	template string
	// markers are the files that identify it, each with the folders that a build makes beside that file.
	markers map[string][]string
	isNew   bool // the first release did not have it
}

var gradleFolders = []string{"build", ".gradle"}

// Node comes last, as projects in other languages often have a package.json for their front end or tools.
var languages = []language{
	{template: "clojure", markers: map[string][]string{"deps.edn": nil, "project.clj": nil}},
	{template: "go", markers: map[string][]string{"go.mod": nil, "go.work": nil}},
	{template: "python", markers: map[string][]string{"pyproject.toml": {".venv"}, "requirements.txt": nil, "setup.py": nil, "Pipfile": nil}},
	{template: "elixir", markers: map[string][]string{"mix.exs": {"_build", "deps"}}, isNew: true},
	{template: "php", markers: map[string][]string{"composer.json": {"vendor"}}, isNew: true},
	{template: "rust", markers: map[string][]string{"Cargo.toml": {"target"}}, isNew: true},
	{template: "java", isNew: true, markers: map[string][]string{
		"pom.xml": {"target"}, "build.gradle": gradleFolders, "build.gradle.kts": gradleFolders,
		"settings.gradle": gradleFolders, "settings.gradle.kts": gradleFolders,
	}},
	{template: "ruby", markers: map[string][]string{"Gemfile": nil}, isNew: true},
	{template: node, markers: map[string][]string{packageFile: {"node_modules"}}},
}

const (
	node        = "node"
	packageFile = "package.json"
	// Minimal is the template of a repository in no language that has one.
	Minimal = "minimal"
)

func isFile(code fs.FS, name string) bool {
	info, err := fs.Stat(code, name)
	return err == nil && info.Mode().IsRegular()
}

func (l language) isIn(code fs.FS, dir string) bool {
	for marker := range l.markers {
		if isFile(code, path.Join(dir, marker)) {
			return true
		}
	}
	return false
}

// backEndFolders are where a repository with nothing at its root may keep its code.
var backEndFolders = []string{"backend", "server", "api", "app", "src"}

// projectFolders returns where to look for a project, in order. dir is the folder that the user works in, or "".
func projectFolders(dir string) []string {
	return slices.Concat(slices.Compact([]string{path.Clean(dir), "."}), backEndFolders)
}

// Detect returns the template that suits a checkout. dir is the folder that the user works in, or "".
func Detect(code fs.FS, dir string) string {
	template := Minimal
	for _, folder := range projectFolders(dir) {
		for _, l := range languages {
			if !l.isIn(code, folder) {
				continue
			}
			if l.template != node {
				return l.template
			}
			template = node
		}
	}
	return template
}

// DetectAsFirstRelease returns the template that the first release chose, which its sandboxes keep.
func DetectAsFirstRelease(code fs.FS) string {
	for _, l := range languages {
		if !l.isNew && l.isIn(code, ".") {
			return l.template
		}
	}
	return Minimal
}

// Needs is how a built-in template is fitted to a repository.
type Needs struct {
	// Images are the values of SANDBOX_*_IMAGE variables, for the versions that the repository asks for.
	Images map[string]string
	// Overlays are Compose files that go on top of the template, relative to the templates' folder.
	Overlays []string
	// Folders hold what builds make, and become volumes.
	Folders []string
	// Tracked would be among Folders, but git tracks files in them, which a volume would hide.
	Tracked []string
	// Notices name what the workspace will lack.
	Notices []string
}

// Equal reports whether both fit a template in the same way.
func (n Needs) Equal(other Needs) bool {
	return maps.Equal(n.Images, other.Images) && slices.Equal(n.Overlays, other.Overlays) &&
		slices.Equal(n.Folders, other.Folders) && slices.Equal(n.Tracked, other.Tracked) && slices.Equal(n.Notices, other.Notices)
}

// maxFolders limits a workspace's mounts, each of which slows its start.
const maxFolders = 100

// notOwnCode matches a path in which a package is only data or an example.
var notOwnCode = regexp.MustCompile(
	`(^|/)(\.[^/]+|node_modules|vendor|_*tests?_*|_*fixtures?_*|testdata|examples?|templates?|third_party|resources)/`)

// Inspect returns what a template needs for a checkout. tracked are its files in git, sorted.
func Inspect(template string, code fs.FS, dir string, tracked []string) Needs {
	needs := Needs{Images: map[string]string{}}
	at := slices.IndexFunc(languages, func(l language) bool { return l.template == template })
	if template == Minimal {
		needs.addVersion(tools()[node], code, projectFolders(dir))
	}
	if at < 0 || template == "clojure" {
		return needs
	}
	own, folders := languages[at], projectFolders(dir)
	home := "."
	if at := slices.IndexFunc(folders, func(folder string) bool { return own.isIn(code, folder) }); at >= 0 {
		home = folders[at]
	}
	tool := template
	if template == "java" && !isFile(code, path.Join(home, "pom.xml")) && own.isIn(code, home) {
		tool = "gradle"
		needs.Overlays = append(needs.Overlays, "java/gradle.yaml")
	}
	needs.addVersion(tools()[tool], code, []string{home, "."})
	needs.addFolders(own, tool, home, tracked)

	packages := slices.DeleteFunc(slices.Clone(tracked), func(file string) bool {
		return path.Base(file) != packageFile || notOwnCode.MatchString(file)
	})
	nodeLanguage := languages[len(languages)-1]
	if template != node && (len(packages) > 0 || nodeLanguage.isIn(code, ".")) {
		if !own.isNew {
			needs.Overlays = append(needs.Overlays, "toolchain/"+template+".yaml")
		}
		needs.Overlays = append(needs.Overlays, "toolchain/node.yaml")
		places := []string{home, "."}
		for _, file := range packages {
			places = append(places, path.Dir(file))
		}
		needs.addVersion(tools()[node], code, places[:min(len(places), 10)])
		needs.addFolders(nodeLanguage, node, ".", tracked)
	}
	needs.limitFolders()
	needs.noticeOthers(template, code)
	return needs
}

// addFolders adds the build folders of the project at home, and of its modules.
func (n *Needs) addFolders(l language, tool, home string, tracked []string) {
	// The others build all their modules into the folder of the whole project.
	eachModuleBuilds := l.template == node || l.template == "java"
	for _, file := range tracked {
		dir, name := path.Dir(file), path.Base(file)
		isOtherTools := l.template == "java" && (name == "pom.xml") != (tool == "java")
		if l.markers[name] == nil || isOtherTools || dir != home && (!eachModuleBuilds || notOwnCode.MatchString(file)) {
			continue
		}
		for _, built := range l.markers[name] {
			folder := path.Join(dir, built)
			next, _ := slices.BinarySearch(tracked, folder+"/")
			switch {
			case slices.Contains(n.Folders, folder), built == ".gradle" && dir != home:
			case next < len(tracked) && strings.HasPrefix(tracked[next], folder+"/"):
				n.Tracked = append(n.Tracked, folder)
			case len(n.Folders) <= maxFolders:
				n.Folders = append(n.Folders, folder)
			}
		}
	}
}

func (n *Needs) limitFolders() {
	if len(n.Folders) > maxFolders {
		n.Notices = append(n.Notices, fmt.Sprintf("Only %d folders of builds and packages become volumes. "+
			"From %s on they are in the worktree, with files built for Linux.", maxFolders, n.Folders[maxFolders]))
		n.Folders = n.Folders[:maxFolders]
	}
}

func (n *Needs) noticeOthers(template string, code fs.FS) {
	for _, l := range languages {
		if l.template != template && l.template != node && l.isIn(code, ".") {
			n.Notices = append(n.Notices, fmt.Sprintf("The workspace has %s, and not %s, which the repository also uses; "+
				"`template: %[2]s` in sandbox.yaml gives that instead, and `workspace: {image: IMAGE}` any image.", template, l.template))
		}
	}
}
