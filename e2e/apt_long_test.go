//go:build long

package e2e

import (
	"cmp"
	"os"
	"testing"

	"gotest.tools/v3/assert"
)

// aptImage is a bare Debian in which apt can install all that the languages' Dockerfiles ask for.
func aptImage() string { return cmp.Or(os.Getenv("SANDBOX_APT_IMAGE"), debianImage()) }

// useCompilers prints 42 from a C++ program that make builds.
const useCompilers = `cd /tmp
printf '#include <iostream>\nint main() { std::cout << 6 * 7; }\n' >answer.cc
make --silent answer; ./answer
`

// startOn starts "topic" with a template, and with the image that one of its variables names.
func (u user) startOn(template, variable, image string) user {
	u.t.Helper()
	u.configure("template: " + template + "\n")
	u = u.with(variable + "=" + image)
	u.start("topic")
	return u
}

func TestAptInstallsThePythonWorkspacesTools(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.assertLacks(aptImage(), "git", "curl", "make", "g++")
	r = r.startOn("python", "SANDBOX_PYTHON_IMAGE", aptImage())

	assert.Equal(t, r.sh("topic", useBasicTools+useCompilers), "42")
	assert.Equal(t, r.lastSubject("topic"), "From First commit")
}

func TestAptInstallsTheToolchainWorkspacesTools(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.assertLacks(aptImage(), "git", "curl", "make", "g++", "unzip")
	r = r.startOn("ruby", "SANDBOX_RUBY_IMAGE", aptImage())

	const useUnzip = "git archive --output /tmp/code.zip HEAD; unzip -p /tmp/code.zip README.md\n"
	assert.Equal(t, r.sh("topic", useBasicTools+useUnzip+useCompilers), "First commit\n42")
	assert.Equal(t, r.lastSubject("topic"), "From First commit")
}

// The image has no PHP, and its docker-php-ext programs do nothing. A C program uses the libraries in their place.
func TestAptInstallsTheLibrariesOfPHPsExtensions(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.commitFiles(map[string]string{"libraries.c": `#include <stdio.h>
#include <gmp.h>
#include <jpeglib.h>
#include <png.h>
#include <postgresql/libpq-fe.h>
#include <unicode/uchar.h>
#include <zip.h>
int main(void) {
	struct jpeg_error_mgr errors;
	if (!jpeg_std_error(&errors) || !png_access_version_number() || !PQlibVersion() || !zip_libzip_version()) return 1;
	gmp_printf("%c", u_toupper('a'));
}`})
	image := r.imageOf("FROM " + aptImage() + `
RUN for step in configure install; do ln -s /bin/true /usr/local/bin/docker-php-ext-$step; done`)
	r = r.startOn("php", "SANDBOX_PHP_IMAGE", image)

	const compile = "cc -o /tmp/libraries libraries.c -lgmp -ljpeg -lpng -lpq -licuuc -lzip; /tmp/libraries"
	assert.Equal(t, r.sh("topic", compile), "A")
}

// A script stands for Node 25, which does not start without the library. The base has git and curl,
// so it gets no compiler, which would bring the library too.
func TestAptInstallsLibatomicForANodeThatNeedsIt(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	const install = "\nRUN apt-get update && apt-get install -y --no-install-recommends "
	node := r.imageOf("FROM " + aptImage() + install + `libatomic1
RUN mkdir -p /opt/node/bin && cd /opt/node/bin && \
    printf '#!/bin/sh\n/sbin/ldconfig -p | grep -q libatomic && echo /opt/node/bin/node\n' >node && chmod 755 node
ENV PATH=/opt/node/bin:$PATH`)
	base := r.imageOf("FROM " + aptImage() + install + "curl git\nRUN ! ldconfig -p | grep libatomic")
	r.commitFiles(map[string]string{"package.json": "{}", "Gemfile": "", ".gitignore": "node_modules/\n"})
	r = r.with("SANDBOX_NODE_IMAGE="+node, "SANDBOX_RUBY_IMAGE="+base)
	r.start("topic")

	assert.Equal(t, r.sh("topic", "node"), "/opt/node/bin/node")
}

func TestAptInstallsLeiningenForTheREPL(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	version := "1.12.0"
	// The upstream image has no Leiningen. The stand-in has, so only its JDK and its settings are taken.
	if standIn := os.Getenv("SANDBOX_CLOJURE_IMAGE"); isStandIn(standIn) {
		image := r.imageOf("FROM " + standIn + " AS clojure\nFROM " + aptImage() + `
COPY --from=clojure /opt/clojure /opt/clojure
COPY --from=clojure /etc/leiningen /etc/leiningen
ENV JAVA_HOME=/opt/clojure/lib/jvm PATH=/opt/clojure/lib/jvm/bin:$PATH`)
		r.assertLacks(image, "git", "curl", "lein")
		r, version = r.with("SANDBOX_CLOJURE_IMAGE="+image), "1.x"
	}
	r.commitFiles(map[string]string{
		"project.clj":  `(defproject app "0" :dependencies [[org.clojure/clojure "` + version + `"]])`,
		"sandbox.yaml": "addons: []\n",
	})
	r.start("apt")

	// Leiningen's package brings a second Java, which must not replace the image's.
	assert.Equal(t, r.eval("apt", `(System/getProperty "java.specification.version")`), `"21"`)
	const useTools = `curl -fsS "file://$PWD/README.md" | git -C / hash-object --stdin`
	assert.Equal(t, r.shIn("apt", "repl", useTools), r.git("rev-parse", "HEAD:README.md"))
}
