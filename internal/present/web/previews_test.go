package web

import (
	"fmt"
	"slices"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/units"
)

func TestPreviewsGoByContentAndKeepTheirLimits(t *testing.T) {
	small := func(path, content string) api.File {
		return api.File{Path: path, Size: units.Bytes(len(content)), Content: []byte(content)}
	}
	files := []api.File{
		small("stdout", "a log"), small("page.png", "<html><script>"), small("picture.txt", "GIF89a"), small("plot.SVG", "<?xml?><svg/>"),
		small("svg.html", "<svg/>"), small("binary", "a\x00b"), {Path: "link.png", Link: "x"}, {Path: "empty.png"},
		{Path: "large.jpg", Size: maxImageSize, Checksum: "a"}, {Path: "huge.jpg", Size: maxImageSize + 1, Checksum: "b"},
		{Path: "long.txt", Size: maxTextSize + 1, Checksum: "c"},
	}
	var shown []string
	fetched := 0
	read := func(api.File) ([]byte, error) { fetched++; return []byte{0}, nil }
	p := choosePreviews(files, read)
	for _, image := range p.Images {
		shown = append(shown, "image "+image.Path)
	}
	for _, text := range p.Texts {
		shown = append(shown, "text "+text.Path)
	}
	if want := []string{"image picture.txt", "image plot.SVG", "image large.jpg", "text page.png", "text svg.html"}; !slices.Equal(shown, want) || fetched > 0 {
		t.Errorf("after %d fetches it shows %q, want %q", fetched, shown, want)
	}

	files = nil
	for i := range 100 {
		files = append(files, api.File{Path: fmt.Sprint(i), Size: maxTextSize, Checksum: "d"})
	}
	for i := range 100 {
		files = append(files, small(fmt.Sprint(i, ".gif"), "GIF89a"), small(fmt.Sprint(i, ".txt"), "text"))
	}
	if p = choosePreviews(files, read); len(p.Images) != maxImages || len(p.Texts) != maxTexts || fetched != maxFetchedTexts {
		t.Errorf("of many files it shows %d images and %d texts, after %d fetches", len(p.Images), len(p.Texts), fetched)
	}
}
