package overssh

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
)

// marker starts the lines that are ours, among those of banners and start-up files.
const marker = "gridbroker-says "

// Flag follows "worker" in the arguments of a program that was started over ssh.
const Flag = "--errand"

// bootstrap tells the system, learns the program's name and size, asks for it unless it is there, and runs it.
// When it asks, it lists its tools for unpacking, and learns how many bytes will come, and the command for them.
// The account's shell, which may be csh or fish, reads it first: so it is one line, with no quote, backslash or "!".
const bootstrap = `echo; echo "` + marker + `system $(uname -sm)"; read name size || exit; ` +
	`folder="${XDG_CACHE_HOME:-$HOME/.cache}/gridbroker"; file="$folder/$name"; ` +
	`if [ -x "$file" ]; then touch "$file"; else mkdir -p "$folder" || exit; ` +
	`tools=; for tool in xz gzip; do command -v $tool >/dev/null && tools="$tools $tool"; done; ` +
	`echo "` + marker + `send$tools"; read packed unpack || exit; ` +
	`head -c "$packed" | $unpack >"$file.$$" && [ $(wc -c <"$file.$$") -eq "$size" ] && chmod 500 "$file.$$" && mv -f "$file.$$" "$file" || ` +
	`{ rm -f "$file.$$"; echo "the program could not be copied to $folder" >&2; exit 1; }; fi; exec "$file" worker ` + Flag

// maxLoginOutput bounds what a login may print before the script does.
const maxLoginOutput = 1 << 20

// handshake returns once the program runs at the other end.
func (s *Session) handshake(ctx context.Context, executable string) error {
	system, err := s.nextMessage()
	if err != nil {
		return err
	}
	path, err := programFor(strings.TrimPrefix(system, "system "), executable)
	if err != nil {
		return &localError{err}
	}
	file, err := os.Open(path)
	if err != nil {
		return &localError{err}
	}
	defer file.Close()
	program, err := imageOf(file)
	if err != nil {
		return &localError{err}
	}
	s.answered()
	if _, err := fmt.Fprintln(s, program.name, program.size); err != nil {
		return err
	}
	message, err := s.nextMessage()
	if tools, asked := strings.CutPrefix(message, "send"); asked {
		if err = s.send(program.pack(ctx, strings.Fields(tools))); err == nil {
			_, err = s.nextMessage()
		}
	}
	return err
}

func (s *Session) send(program packed) error {
	defer program.Close()
	if _, err := fmt.Fprintln(s, program.size, program.unpack); err != nil {
		return err
	}
	_, err := io.CopyN(s, program, program.size)
	return err
}

// nextMessage skips to our next line.
func (s *Session) nextMessage() (string, error) {
	for read := 0; read < maxLoginOutput; {
		line, err := s.reader.ReadSlice('\n')
		if _, word, ours := strings.Cut(string(line), marker); ours && err == nil && !bytes.Contains(line, []byte("$(uname")) {
			return strings.TrimSpace(word), nil
		}
		read += len(line)
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return "", err
		}
		_, _ = s.output.stdout.Write(line)
	}
	return "", &localError{errors.New("the login prints without end; keep its start-up files quiet when no terminal is there")}
}

// Accept is the other end of a Session, in a program that was started with Flag.
// It checks that the copy is whole, and clears away older ones.
func Accept() (net.Conn, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	if name, err := identify(self); err != nil || name != filepath.Base(self) {
		return nil, errors.Join(fmt.Errorf("%s was damaged, and has been removed; try again", self), err, os.Remove(self))
	}
	removeOldPrograms(filepath.Dir(self))
	widenStdin()
	_, err = fmt.Println(marker + "ready")
	return pipes{os.Stdin, os.Stdout}, err
}
