// Package compat lets tests check today's code against what earlier releases offered and wrote.
// Each folder of testdata holds one release's fixtures, which `make fixtures` records.
package compat

import (
	"cmp"
	"encoding"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
)

// recordVariable names the release whose fixtures are to be written. Nothing is checked while it is set.
const recordVariable = "COMPAT_RECORD"

// optional ends the line of a JSON field that may be left out.
const optional = " optional"

func testdata() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "testdata")
}

// eachRelease runs check as a subtest for the folder of every recorded release.
func eachRelease(t *testing.T, check func(t *testing.T, dir string)) {
	t.Helper()
	releases, err := os.ReadDir(testdata())
	assert.NilError(t, err)
	assert.Assert(t, len(releases) > 0, "no release is recorded")
	for _, release := range releases {
		t.Run(release.Name(), func(t *testing.T) { check(t, filepath.Join(testdata(), release.Name())) })
	}
}

// AssertListKept checks that today has every line of each release's list of that name.
// A release with no such list had none of what it lists.
func AssertListKept(t *testing.T, name string, today []string) {
	t.Helper()
	file := filepath.Join("lists", name+".txt")
	if release := os.Getenv(recordVariable); release != "" {
		content := strings.Join(slices.Compact(slices.Sorted(slices.Values(today))), "\n") + "\n"
		assert.NilError(t, store.WriteFile(filepath.Join(testdata(), release, file), []byte(content), 0o644))
		return
	}
	checked := 0
	eachRelease(t, func(t *testing.T, dir string) {
		content, err := os.ReadFile(filepath.Join(dir, file))
		if os.IsNotExist(err) {
			return
		}
		assert.NilError(t, err)
		checked++
		for line := range strings.SplitSeq(strings.TrimSpace(string(content)), "\n") {
			kept := slices.Contains(today, line) || slices.Contains(today, strings.TrimSuffix(line, optional))
			assert.Check(t, kept, "%s: the release had %q, which is gone or has changed", name, line)
		}
	})
	assert.Check(t, checked > 0, "no release has the list %s", name)
}

// AssertFileKept checks the type T of the stored files with that name. It must have every field that it had in
// each release, and each file that the release wrote must lose nothing when it is read and written again.
func AssertFileKept[T any](t *testing.T, name string) {
	t.Helper()
	AssertListKept(t, "stored-"+strings.TrimSuffix(name, ".json"), Fields[T]("json"))
	if os.Getenv(recordVariable) != "" {
		return
	}
	eachRelease(t, func(t *testing.T, dir string) {
		checked := 0
		for path, content := range readTree(t, dir) {
			if filepath.Base(path) != name {
				continue
			}
			checked++
			data, _, err := store.Read[T](filepath.Join(dir, path))
			assert.NilError(t, err)
			rewritten := filepath.Join(t.TempDir(), name)
			assert.NilError(t, store.Write(rewritten, data))
			assertNothingLost(t, content, rewritten)
		}
		assert.Check(t, checked > 0, "the release's fixtures have no %s", name)
	})
}

// readTree returns the content of each file below dir, by its relative path with slashes.
func readTree(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	tree := os.DirFS(dir)
	assert.NilError(t, fs.WalkDir(tree, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(tree, path)
		files[path] = string(content)
		return err
	}))
	return files
}

// assertNothingLost checks that a JSON file has every value of before, in the same place.
func assertNothingLost(t *testing.T, before, file string) {
	t.Helper()
	after, err := os.ReadFile(file)
	assert.NilError(t, err)
	kept := jsonValues(t, "", after)
	for _, value := range jsonValues(t, "", []byte(before)) {
		assert.Check(t, slices.Contains(kept, value), "%s has lost %s", filepath.Base(file), value)
	}
}

// jsonValues returns "PATH = VALUE" for each value in a document that is neither an object nor an array.
func jsonValues(t *testing.T, path string, document json.RawMessage) (values []string) {
	t.Helper()
	var object map[string]json.RawMessage
	var array []json.RawMessage
	switch {
	case json.Unmarshal(document, &object) == nil:
		for key, member := range object {
			values = append(values, jsonValues(t, path+"."+key, member)...)
		}
	case json.Unmarshal(document, &array) == nil:
		for i, element := range array {
			values = append(values, jsonValues(t, fmt.Sprintf("%s[%d]", path, i), element)...)
		}
	default:
		assert.Assert(t, json.Valid(document), "%s", document)
		values = []string{fmt.Sprintf("%s = %s", path, document)}
	}
	return values
}

// Fields returns "PATH KIND" for each value that T has in an encoding. tag is "json" or "yaml".
func Fields[T any](tag string) []string { return fields(reflect.TypeFor[T](), tag, "", "") }

func fields(shape reflect.Type, tag, path, suffix string) (lines []string) {
	kind := "number"
	switch {
	case shape.Implements(reflect.TypeFor[encoding.TextMarshaler]()), shape.Kind() == reflect.String:
		kind = "string"
	case shape.Kind() == reflect.Bool:
		kind = "boolean"
	case shape.Kind() == reflect.Pointer:
		return fields(shape.Elem(), tag, path, suffix)
	case shape.Kind() == reflect.Slice:
		return fields(shape.Elem(), tag, path+"[]", suffix)
	case shape.Kind() == reflect.Map:
		return fields(shape.Elem(), tag, path+".*", suffix)
	case shape.Kind() == reflect.Struct:
		for field := range shape.Fields() {
			lines = append(lines, structField(field, tag, path, suffix)...)
		}
		if len(lines) > 0 {
			return lines
		}
		kind = "string" // it has a format of its own
	}
	return []string{path + " " + kind + suffix}
}

func structField(field reflect.StructField, tag, path, suffix string) []string {
	name, options, _ := strings.Cut(field.Tag.Get(tag), ",")
	if strings.Contains(options, "omit") {
		suffix = optional
	}
	switch {
	case field.Anonymous && name == "", options == "inline":
		return fields(field.Type, tag, path, suffix)
	case !field.IsExported(), name == "-", tag == "yaml" && name == "":
		return nil
	}
	return fields(field.Type, tag, path+"."+cmp.Or(name, field.Name), suffix)
}
