package toolchain

import (
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/Masterminds/semver/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// tool says where repositories give a program's version, and which official image has it.
type tool struct {
	variable string
	image    string // with %s for the version
	sources  []source
	// releases are tried in order against a range. The first is the template's own.
	releases []string
	// tag, if set, turns a version into one that the image has.
	tag func(version string) string
}

// source is a place in a file that gives a version.
type source struct {
	file    string
	pattern *regexp.Regexp // its first group is the version
	isRange bool
}

func exact(file, pattern string) source {
	return source{file: file, pattern: regexp.MustCompile(pattern)}
}

func ranged(file, pattern string) source {
	return source{file: file, pattern: regexp.MustCompile(pattern), isRange: true}
}

// versionFiles are the files that hold nothing else, followed by those of asdf and mise, in which the tool has a name.
func versionFiles(name string, files ...string) (sources []source) {
	for _, file := range files {
		sources = append(sources, exact(file, `(?m)^[ \t]*([^#\s]\S*)`))
	}
	inMise := `(?m)^[ \t]*(?:` + name + `)[ \t]*=[^"'\n]*["']([^"'\n]+)`
	return append(sources,
		exact(".tool-versions", `(?m)^[ \t]*(?:`+name+`)[ \t]+([^#\s]+)`), exact("mise.toml", inMise), exact(".mise.toml", inMise))
}

const inGradle = `(?:JavaLanguageVersion\.of\(|jvmToolchain\(|ompatibility\s*=\s*(?:JavaVersion\.VERSION_)?)["']?(\d[\d._]*)`

// tools is built at its first use, as compiling the patterns would slow every command.
var tools = sync.OnceValue(func() map[string]tool {
	javaSources := append(versionFiles("java", ".java-version"),
		exact(".sdkmanrc", `(?m)^java=(\S+)`),
		exact("pom.xml", `<(?:java\.version|maven\.compiler\.(?:release|source|target)|release)>\s*(\d[\d.]*)\s*<`),
		exact("build.gradle.kts", inGradle), exact("build.gradle", inGradle))

	return map[string]tool{
		node: {
			variable: "SANDBOX_NODE_IMAGE", image: "node:%s-slim", releases: []string{"22", "24", "20", "26", "18", "16"},
			sources: append(versionFiles("nodejs|node", ".nvmrc", ".node-version"),
				exact(packageFile, `"volta"\s*:\s*\{[^}]*"node"\s*:\s*"([^"]+)`),
				ranged(packageFile, `"engines"\s*:\s*\{[^}]*"node"\s*:\s*"([^"]+)`)),
		},
		"python": {
			variable: "SANDBOX_PYTHON_IMAGE", image: "python:%s-slim", releases: []string{"3.13", "3.14", "3.12", "3.11", "3.10", "3.9"},
			sources: append(versionFiles("python", ".python-version"),
				exact("Pipfile", `(?m)^python_version\s*=\s*["']([^"']+)`),
				ranged("pyproject.toml", `(?m)^(?:requires-python|python)\s*=\s*["']([^"']+)`)),
		},
		"go": {variable: "SANDBOX_GO_IMAGE", image: "golang:%s", sources: versionFiles("golang|go", ".go-version")},
		"ruby": {
			variable: "SANDBOX_RUBY_IMAGE", image: "ruby:%s", releases: []string{"3.4", "4.0", "3.3", "3.2", "3.1", "3.0", "2.7"},
			sources: append(versionFiles("ruby", ".ruby-version"), ranged("Gemfile", `(?m)^ruby[ (]+["']([^\n#)]*)["']`)),
		},
		"java":   {variable: "SANDBOX_JAVA_IMAGE", image: "maven:3-eclipse-temurin-%s", sources: javaSources, tag: javaRelease},
		"gradle": {variable: "SANDBOX_GRADLE_IMAGE", image: "gradle:jdk%s", sources: javaSources, tag: javaRelease},
		"rust": {
			variable: "SANDBOX_RUST_IMAGE", image: "rust:%s",
			sources: append([]source{
				exact("rust-toolchain.toml", `channel\s*=\s*["']([^"']+)`),
				exact("rust-toolchain", `(?:channel\s*=\s*["']|\A\s*)([\w.-]+)`),
			}, versionFiles("rust")...),
		},
		"php": {
			variable: "SANDBOX_PHP_IMAGE", image: "php:%s-cli", releases: []string{"8.4", "8.5", "8.3", "8.2", "8.1", "8.0", "7.4"},
			sources: append(versionFiles("php", ".php-version"),
				exact("composer.json", `"platform"\s*:\s*\{[^}]*"php"\s*:\s*"(\d+\.\d+)`),
				ranged("composer.json", `"require"\s*:\s*\{[^}]*"php"\s*:\s*"([^"]+)`)),
		},
		"elixir": {
			variable: "SANDBOX_ELIXIR_IMAGE", image: "elixir:%s", releases: []string{"1.19", "1.20", "1.18", "1.17", "1.16", "1.15", "1.14"},
			sources: append(versionFiles("elixir", ".elixir-version", ".exenv-version"), ranged("mix.exs", `\belixir:\s*"([^"]+)`)),
		},
	}
})

// maxFileSize is the most that is read of a file, which a sandbox may have written.
const maxFileSize = 1 << 20

func read(code fs.FS, name string) string {
	if !isFile(code, name) {
		return ""
	}
	file, err := code.Open(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(file, maxFileSize))
	text, _, _ := transform.String(unicode.BOMOverride(unicode.UTF8.NewDecoder()), string(content))
	return strings.ReplaceAll(text, "\r", "\n")
}

// addVersion takes the first version that the folders give.
func (n *Needs) addVersion(t tool, code fs.FS, folders []string) {
	for _, folder := range slices.Compact(folders) {
		for _, from := range t.sources {
			file := path.Join(folder, from.file)
			match := from.pattern.FindStringSubmatch(read(code, file))
			if match == nil {
				continue
			}
			version, understood := exactVersion(match[1])
			if from.isRange {
				version, understood = t.releaseIn(match[1])
			}
			switch {
			case !understood:
				n.Notices = append(n.Notices, fmt.Sprintf("No image is known for the version %.40q in %s, so the template's own is used; "+
					"name one in sandbox.yaml, as `variables: {%s: IMAGE}`.", match[1], file, t.variable))
			case version != "" && t.tag != nil:
				n.Images[t.variable] = fmt.Sprintf(t.image, t.tag(version))
			case version != "":
				n.Images[t.variable] = fmt.Sprintf(t.image, version)
			}
			return
		}
	}
}

var (
	// numbered allows a prefix that names the usual build, or a JDK's maker.
	numbered = regexp.MustCompile(`^(?:v|ruby-|python-?|(?:temurin|adoptopenjdk|openjdk|corretto|zulu|liberica|oracle)(?:64)?-)?` +
		`(\d{1,3}(?:[._]\d{1,3}){0,2})(?:\.\d+)*(-otp-\d\d)?(?:$|[-+p]|\.x$)`)
	// newest are the words for which the template's own version will do.
	newest    = regexp.MustCompile(`^(?:lts(?:/\*)?|latest|stable|node|system|(?:nightly|beta)[\d-]*)$`)
	nodeNames = map[string]string{"lts/gallium": "16", "lts/hydrogen": "18", "lts/iron": "20", "lts/jod": "22", "lts/krypton": "24"}
)

// exactVersion returns "" for the template's own version. The result holds nothing but a version, whatever the text.
func exactVersion(text string) (version string, understood bool) {
	text = strings.ToLower(text)
	if match := numbered.FindStringSubmatch(text); match != nil {
		return match[1] + match[2], true
	}
	return nodeNames[text], nodeNames[text] != "" || newest.MatchString(text)
}

var (
	plainVersion = regexp.MustCompile(`^=* ?(\d{1,3}\.\d{1,3}\.\d{1,3})$`)
	// compatible matches Ruby's, Elixir's and Python's "~> 1.2", which allows 1.3.
	compatible = regexp.MustCompile(`~[>=] *(\d+\.\d+)($|[^.\d])`)
	bars       = regexp.MustCompile(`\|+| or `)
)

// releaseIn returns the first release that a range allows, or "" if that is the template's own.
func (t tool) releaseIn(text string) (version string, understood bool) {
	if match := plainVersion.FindStringSubmatch(text); match != nil {
		return match[1], true
	}
	text = strings.NewReplacer(`"`, "", "'", "", "==", "=", " and ", ",").Replace(text)
	text = strings.ReplaceAll(compatible.ReplaceAllString(text, "^$1$2"), "~=", "~")
	allowed, err := semver.NewConstraint(bars.ReplaceAllString(text, "||"))
	if err != nil {
		return "", false
	}
	for i, release := range t.releases {
		// A tag such as 3.3 stands for the newest of that line.
		if !allowed.Check(semver.MustParse(release + strings.Repeat(".99", 2-strings.Count(release, ".")))) {
			continue
		}
		if i == 0 {
			return "", true
		}
		return release, true
	}
	return "", false
}

// javaRelease returns the first release with long-term support that can build for a version.
func javaRelease(version string) string {
	parts := strings.FieldsFunc(version, func(r rune) bool { return r == '.' || r == '_' })
	if parts[0] == "1" && len(parts) > 1 { // as in 1.8
		parts = parts[1:]
	}
	wanted, _ := strconv.Atoi(parts[0])
	for _, release := range []int{8, 11, 17, 21, 25} {
		if release >= wanted {
			return strconv.Itoa(release)
		}
	}
	return strconv.Itoa(wanted)
}
