package toolchain

import (
	"path"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// Install is the command that gets a repository's dependencies.
type Install struct {
	Run string
	// Inputs are the files that decide its result, as paths and patterns from the repository's root.
	Inputs []string
}

// installer is one package manager. A file name that begins with "**/" is looked for in the project's modules too.
type installer struct {
	template string
	// markers choose it, if git tracks them all.
	markers []string
	run     string
	// reads are its other inputs, where the project has them.
	reads []string
}

var (
	nodeFiles   = []string{"**/package.json", ".npmrc", "patches"}
	gradleFiles = []string{"**/*.gradle", "**/*.gradle.kts", "gradle.properties", "gradle", "buildSrc"}
)

const newVenv = "python -m venv .venv && "

// The first of a template's that fits is taken.
var installers = []installer{
	{node, []string{"pnpm-lock.yaml"}, "corepack pnpm install --frozen-lockfile", append([]string{"pnpm-workspace.yaml"}, nodeFiles...)},
	{node, []string{"yarn.lock", ".yarnrc.yml"}, "corepack yarn install --immutable", append([]string{".yarn/patches"}, nodeFiles...)},
	{node, []string{"yarn.lock"}, "corepack yarn install --frozen-lockfile", append([]string{".yarnrc"}, nodeFiles...)},
	{node, []string{"npm-shrinkwrap.json"}, "npm ci", nodeFiles},
	{node, []string{"package-lock.json"}, "npm ci", nodeFiles},
	{node, []string{packageFile}, "npm install --no-package-lock", nodeFiles},
	{"python", []string{"uv.lock"}, newVenv + ".venv/bin/pip install uv && .venv/bin/uv sync --frozen --inexact", []string{"**/pyproject.toml"}},
	{"python", []string{"poetry.lock"}, newVenv + ".venv/bin/pip install poetry && . .venv/bin/activate && poetry install", []string{"pyproject.toml"}},
	{"python", []string{"Pipfile.lock"}, newVenv + ".venv/bin/pip install pipenv && . .venv/bin/activate && pipenv sync --dev", []string{"Pipfile"}},
	{
		"python",
		[]string{"requirements.txt"},
		newVenv + ".venv/bin/pip install -r requirements.txt",
		[]string{"requirements*.txt", "requirements", "constraints.txt"},
	},
	{"python", []string{"pyproject.toml"}, newVenv + ".venv/bin/pip install -e .", []string{"setup.py", "setup.cfg"}},
	{"python", []string{"setup.py"}, newVenv + ".venv/bin/pip install -e .", []string{"setup.cfg"}},
	{"go", []string{"go.work"}, "go mod download", []string{"**/go.mod", "**/go.sum"}},
	{"go", []string{"go.mod"}, "go mod download", []string{"go.sum"}},
	{"ruby", []string{"Gemfile"}, "bundle install", []string{"Gemfile.lock", "*.gemspec"}},
	{"java", []string{"pom.xml"}, "mvn --batch-mode dependency:go-offline", []string{"**/pom.xml", ".mvn"}},
	{"java", []string{"gradlew"}, "./gradlew dependencies", gradleFiles},
	{"java", []string{"build.gradle"}, "gradle dependencies", gradleFiles},
	{"java", []string{"build.gradle.kts"}, "gradle dependencies", gradleFiles},
	{"rust", []string{"Cargo.toml"}, "cargo fetch", []string{"**/Cargo.toml", "Cargo.lock"}},
	{"php", []string{"composer.json"}, "composer install --no-interaction", []string{"composer.lock"}},
	{"elixir", []string{"mix.exs"}, "mix local.hex --force && mix deps.get", []string{"**/mix.exs", "mix.lock"}},
}

// InstallFor returns how a template's workspace gets a checkout's dependencies, with those of Node beside a back end.
// It is empty if there is nothing to get. tracked are the checkout's files in git.
func InstallFor(template string, tracked []string) Install {
	wanted := []string{template}
	if template != node && template != "clojure" { // whose REPL gets its own
		wanted = append(wanted, node)
	}
	var all Install
	var commands []string
	for _, name := range wanted {
		if install, found := firstInstall(name, tracked); found {
			commands, all.Inputs = append(commands, install.Run), append(all.Inputs, install.Inputs...)
		}
	}
	all.Run = strings.Join(commands, " && ")
	return all
}

func firstInstall(template string, tracked []string) (_ Install, found bool) {
	for _, folder := range projectFolders("") {
		for _, candidate := range installers {
			isMissing := func(marker string) bool { return !slices.Contains(tracked, path.Join(folder, marker)) }
			if candidate.template == template && !slices.ContainsFunc(candidate.markers, isMissing) {
				return candidate.in(folder, tracked), true
			}
		}
	}
	return Install{}, false
}

func (i installer) in(folder string, tracked []string) Install {
	install := Install{Run: i.run}
	if folder != "." {
		install.Run = "(cd " + text.Quote(folder) + " && " + i.run + ")"
	}
	for _, name := range slices.Concat(i.markers, i.reads) {
		input := path.Join(folder, name)
		isCovered := slices.Contains(i.reads, "**/"+name)
		if !isCovered && slices.ContainsFunc(tracked, func(file string) bool { return matches(input, file) }) {
			install.Inputs = append(install.Inputs, input)
		}
	}
	return install
}

// matches is for the patterns of installers.
func matches(input, file string) bool {
	if folder, name, isDeep := strings.Cut(input, "**/"); isDeep {
		matched, _ := path.Match(name, path.Base(file))
		return matched && strings.HasPrefix(file, folder)
	}
	matched, _ := path.Match(input, file)
	return matched || strings.HasPrefix(file, input+"/")
}
