package web

import (
	"bytes"
	"cmp"
	"mime"
	"net/http"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/checksum"
	"github.com/gridbroker/gridbroker/internal/transport/results"
	"github.com/gridbroker/gridbroker/units"
)

const (
	maxImages, maxImageSize = 24, 8 * units.MiB
	maxTexts, maxTextSize   = 10, 32 * units.KiB
	// maxFetchedTexts bounds the requests that a page makes to learn which files are text.
	maxFetchedTexts = 2 * maxTexts
	svgType         = "image/svg+xml"
)

// previews has those of a task's outputs that its page shows.
type previews struct {
	Images []imagePreview
	Texts  []textPreview
	// Limits says which files are shown.
	Limits struct {
		Images, Texts       int
		ImageSize, TextSize units.Bytes
	}
}

type imagePreview struct {
	Path string
	// Version changes with the content, so that an open page loads the image of a retry.
	Version string
}

type textPreview struct{ Path, Text string }

// choosePreviews goes by the content of small files, which read gives, and by the names of larger ones.
func choosePreviews(files []api.File, read func(api.File) ([]byte, error)) (p previews) {
	p.Limits.Images, p.Limits.ImageSize, p.Limits.Texts, p.Limits.TextSize = maxImages, maxImageSize, maxTexts, maxTextSize
	fetched := 0
	for _, file := range files {
		if !file.IsRegular() || results.IsStream(file) || file.Size == 0 {
			continue
		}
		isImage := slices.Contains([]string{".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg"}, strings.ToLower(path.Ext(file.Path)))
		content := file.Content
		if content == nil && !isImage && file.Size <= maxTextSize && len(p.Texts) < maxTexts && fetched < maxFetchedTexts {
			fetched++
			var err error
			if content, err = read(file); err != nil {
				continue // Its link in the list of files leads to the reason.
			}
		}
		if content != nil {
			isImage = imageType(file.Path, content) != ""
		}
		switch {
		case isImage && len(p.Images) < maxImages && file.Size <= maxImageSize:
			p.Images = append(p.Images, imagePreview{file.Path, cmp.Or(file.Checksum, checksum.Of(content))})
		case !isImage && len(p.Texts) < maxTexts && isText(content):
			p.Texts = append(p.Texts, textPreview{file.Path, plainText(string(content))})
		}
	}
	return p
}

func isText(content []byte) bool {
	return len(content) > 0 && utf8.Valid(content) && bytes.IndexByte(content, 0) < 0
}

// imageType gives the media type of an image that browsers show, and nothing for any other file.
func imageType(name string, content []byte) string {
	switch sniffed := http.DetectContentType(content); {
	case slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, sniffed):
		return sniffed
	case strings.EqualFold(path.Ext(name), ".svg") && bytes.Contains(content, []byte("<svg")):
		return svgType
	}
	return ""
}

// sendImage sends a task's image for an <img>, where no browser runs an SVG's scripts.
func sendImage(v *pageRequest) error {
	file, err := v.taskFile()
	if err != nil {
		return err
	}
	if file.Size > maxImageSize {
		return invalid("%s is larger than %s, so it is not shown; download it from the task's page", file.Path, maxImageSize)
	}
	var content bytes.Buffer
	if err := results.Copy(v.Context(), &content, v.broker, v.PathValue("id"), file); err != nil {
		return err
	}
	mediaType := imageType(file.Path, content.Bytes())
	if mediaType == "" {
		return invalid("%s is not a PNG, JPEG, GIF, WebP or SVG image; download it from the task's page", file.Path)
	}
	header := v.w.Header()
	header.Set("Content-Type", mediaType)
	header.Set("Content-Security-Policy", outputPolicy)
	if mediaType == svgType {
		// Opened by its address, an SVG would be a document, with links and forms of the task's making.
		header.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": path.Base(file.Path)}))
	}
	_, _ = content.WriteTo(v.w) // The visitor may have left.
	return nil
}
