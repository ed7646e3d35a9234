package overssh

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"io"
	"os"

	"github.com/gridbroker/gridbroker/internal/base/checksum"
)

// image is the part of a program that is needed to run it. Of an ELF file that is what the kernel loads, without
// the debug data and the symbols that follow. Any other file counts whole: a signature covers all of one for macOS.
type image struct {
	file *os.File
	// header takes the place of the file's first bytes.
	header []byte
	size   int64
	// name is that of the copy at a site, and has its checksum.
	name string
}

func imageOf(file *os.File) (image, error) {
	info, err := file.Stat()
	if err != nil {
		return image{}, err
	}
	program := image{file: file, size: info.Size()}
	if header, size, ok := loadedPart(file); ok && size <= program.size {
		program.header, program.size = header, size
	}
	program.name, err = nameOf(program.reader())
	return program, err
}

func (i image) reader() io.Reader {
	start := int64(len(i.header))
	return io.MultiReader(bytes.NewReader(i.header), io.NewSectionReader(i.file, start, i.size-start))
}

// nameOf names a program by its checksum.
func nameOf(content io.Reader) (string, error) {
	sum, _, err := checksum.Read(content)
	return programPrefix + sum[:32], err
}

// loadedPart gives where the last segment of a 64-bit ELF file ends, and a header for the file when it is cut there.
func loadedPart(file io.ReaderAt) (header []byte, size int64, ok bool) {
	var ident [elf.EI_NIDENT]byte
	if _, err := file.ReadAt(ident[:], 0); err != nil || !bytes.HasPrefix(ident[:], []byte(elf.ELFMAG)) || elf.Class(ident[elf.EI_CLASS]) != elf.ELFCLASS64 {
		return nil, 0, false
	}
	var order binary.ByteOrder = binary.LittleEndian
	if elf.Data(ident[elf.EI_DATA]) == elf.ELFDATA2MSB {
		order = binary.BigEndian
	}
	read := func(offset uint64, into any) bool {
		return binary.Read(io.NewSectionReader(file, int64(offset), int64(binary.Size(into))), order, into) == nil
	}
	var head elf.Header64
	if !read(0, &head) {
		return nil, 0, false
	}
	segments := make([]elf.Prog64, head.Phnum)
	if len(segments) == 0 || !read(head.Phoff, segments) {
		return nil, 0, false
	}
	size = int64(head.Phoff) + int64(binary.Size(segments))
	for _, segment := range segments {
		size = max(size, int64(segment.Off+segment.Filesz))
	}
	head.Shoff, head.Shnum, head.Shstrndx = 0, 0, 0
	header, err := binary.Append(nil, order, head)
	return header, size, err == nil
}
