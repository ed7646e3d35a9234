package application

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/checksum"
	"github.com/gridbroker/gridbroker/internal/base/textfile"
	"github.com/gridbroker/gridbroker/internal/spec/yamlfile"
)

// imageSchemes are those of the registries from which Apptainer fetches.
var imageSchemes = []string{"docker", "oras", "library"}

// UseContainer has every stage run in an image, which is named as in an application file of the current folder.
func (l *Loaded) UseContainer(image string, memo checksum.Memo) error {
	contents := newChecksumCache(memo)
	if l.Sources != nil {
		contents.sources = l.Sources
	}
	container, err := scope{folder: "."}.findImage(image, contents)
	if l.Sources = contents.sources; len(l.Application.Stages) == 0 {
		l.Application.Container = container
	}
	for i := range l.Application.Stages {
		l.Application.Stages[i].Container = container
	}
	return err
}

// loadContainer reads the key container. With --here too, an image file is sent, so that it cannot change under the tasks.
func (f *stageFile) loadContainer(contents *checksumCache) error {
	if f.container == nil {
		return nil
	}
	return yamlfile.Into(&f.Container, func(image string) (api.Container, error) { return f.findImage(image, contents) })(f.container)
}

// findImage tells an address, a file of this machine and a path of the sites apart.
func (s scope) findImage(image string, contents *checksumCache) (api.Container, error) {
	container := api.Container{Image: image}
	if image == "" {
		return container, errors.New("it names no image; give one, or remove it")
	}
	if container.IsAddress() || s.confined && isSitePath(image) || checkPlainPath(image) != nil {
		return container, checkContainer(container)
	}
	if err := s.newCollector().checkConfined(image); err != nil {
		return container, err
	}
	local := locate(s.folder, image)
	info, err := os.Stat(local)
	switch {
	case errors.Is(err, fs.ErrNotExist) && isSitePath(image):
		return container, nil
	case errors.Is(err, fs.ErrNotExist):
		return container, fmt.Errorf("%w. An image is a file here, a path of the sites that starts with / or ~/, or an address such as docker://alpine:3", notFound(s.folder, image))
	case err != nil:
		return container, textfile.PathError(local, err)
	case info.IsDir() && !s.confined:
		return folderImage(local)
	case !info.Mode().IsRegular() || info.Size() == 0:
		return container, fmt.Errorf("%.80q is not an image file; apptainer build makes one", image)
	}
	file, err := contents.measure(local)
	return api.Container{Image: filepath.Base(local), Checksum: file.Checksum, Size: file.Size}, err
}

// folderImage describes an unpacked image, which is not sent. Its version follows the names, sizes and times of its files.
func folderImage(local string) (container api.Container, err error) {
	if container.Image, err = filepath.Abs(local); err != nil {
		return container, err
	}
	version := checksum.New()
	// What cannot be read here cannot be read by the tasks either.
	_ = filepath.Walk(container.Image+"/", func(path string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			fmt.Fprintln(version, path, info.Mode(), info.Size(), info.ModTime().UnixNano())
		}
		return nil
	})
	container.Version = version.Checksum()
	return container, nil
}

func checkContainer(container api.Container) error {
	scheme, rest, _ := strings.Cut(container.Image, "://")
	switch {
	case container == api.Container{}:
		return nil
	case container.Checksum != "":
		return checkInputs(container.Files())
	case len(container.Version) > maxNameLength:
		return fmt.Errorf("a version has at most %d bytes", maxNameLength)
	case container.IsAddress() && (!slices.Contains(imageSchemes, scheme) || rest == "" || strings.ContainsFunc(rest, unicode.IsSpace)):
		return fmt.Errorf("%.80q is not the address of an image; write it like docker://alpine:3, or start it with oras:// or library://", container.Image)
	case !container.IsAddress() && !isSitePath(container.Image) && checkPlainPath(container.Image) == nil:
		return fmt.Errorf("%.80q is a path of the sites, so start it with / or ~/", container.Image)
	}
	return checkPlainPath(container.Image)
}
