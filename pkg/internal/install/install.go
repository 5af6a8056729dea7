// Package install puts the plugin where the Docker CLI finds it.
package install

import (
	"debug/buildinfo"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"

	dockerconfig "github.com/docker/cli/cli/config"
)

const module = "github.com/docker-sandbox/docker-sandbox"

var validName = regexp.MustCompile(`^[a-z][a-z0-9]*$`)

// Result is where the plugin went.
type Result struct {
	Path string
	// Shadowed is another program's plugin of the same name, which was left as it is.
	Shadowed string
}

// Install copies the executable in as `docker NAME`. If another program's plugin
// has that name, such as Docker Desktop's stub, ours goes in a folder of its own,
// which is put first in cliPluginsExtraDirs.
func Install(executable, name string) (Result, error) {
	if !validName.MatchString(name) {
		return Result{}, fmt.Errorf("%q cannot name a plugin; use lower-case letters and digits, starting with a letter", name)
	}
	file := "docker-" + name
	if runtime.GOOS == "windows" {
		file += ".exe"
	}
	configDir, err := filepath.Abs(dockerconfig.Dir())
	if err != nil {
		return Result{}, err
	}
	// The CLI carries on past a broken file, which saving would then overwrite.
	config, err := dockerconfig.Load(configDir)
	if err != nil {
		return Result{}, fmt.Errorf("%w; correct the file, and install again", err)
	}
	usual, own := filepath.Join(configDir, "cli-plugins"), filepath.Join(configDir, "docker-sandbox-plugins")

	result := Result{Path: filepath.Join(usual, file)}
	for _, dir := range append(slices.Clone(config.CLIPluginsExtraDirs), usual) {
		path := filepath.Join(dir, file)
		if _, err := os.Lstat(path); err != nil {
			continue
		}
		if isOurs(path) {
			result.Path = path
		} else {
			result = Result{Path: filepath.Join(own, file), Shadowed: path}
		}
		break
	}
	if err := copyExecutable(executable, result.Path); err != nil {
		return Result{}, fmt.Errorf("install to %s: %w", result.Path, err)
	}
	if result.Shadowed == "" {
		return result, nil
	}
	config.CLIPluginsExtraDirs = append([]string{own}, slices.DeleteFunc(config.CLIPluginsExtraDirs, func(dir string) bool { return dir == own })...)
	return result, config.Save()
}

// isOurs reports whether path is a copy of this program, and not a link to one.
func isOurs(path string) bool {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	build, err := buildinfo.ReadFile(path)
	return err == nil && build.Main.Path == module
}

// copyExecutable works even while the target is running.
func copyExecutable(source, target string) error {
	in, err := os.Open(source)
	if err != nil {
		return err
	}
	defer in.Close()
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return err
	}
	out, err := os.CreateTemp(filepath.Dir(target), ".install-")
	if err != nil {
		return err
	}
	defer os.Remove(out.Name())
	_, err = io.Copy(out, in)
	if err := errors.Join(err, out.Close(), os.Chmod(out.Name(), 0o755)); err != nil {
		return err
	}
	if runtime.GOOS == "windows" {
		// Windows can rename a running program, but not replace it.
		previous := filepath.Join(filepath.Dir(target), ".previous-"+filepath.Base(target))
		_, _ = os.Remove(previous), os.Rename(target, previous)
	}
	return os.Rename(out.Name(), target)
}
