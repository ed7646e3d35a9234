package sites

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/gridbroker/gridbroker/internal/base/lazy"
)

// hostPattern matches an ssh destination that neither ssh nor a ProxyCommand could read as an option or as shell code.
var hostPattern = lazy.Regexp(`^\w[\w.@:/+-]{0,254}$`)

// CheckHost reports what is wrong with the host in a site's ssh key.
func CheckHost(host string) error {
	if !hostPattern().MatchString(host) || strings.Contains(host, "@-") || strings.Contains(host, "/-") {
		return fmt.Errorf("%.64q is not a host; write it like login.example.org, ada@login, or a Host of ~/.ssh/config, and put options in ssh_args", host)
	}
	return nil
}

// CheckSSHArgs reports what cannot be the ssh_args of a site.
func CheckSSHArgs(args []string) error {
	const withValue, unusable = "BbcDEeFIiJLlmOoPpQRSWw", "fGNnOQstVW"
	if len(args) > maxSubmitArgs {
		return fmt.Errorf("there are more than the limit of %d arguments", maxSubmitArgs)
	}
	isValue := false
	for _, arg := range args {
		if err := checkWord(arg); err != nil {
			return err
		}
		if isValue {
			isValue = false
			continue
		}
		letters, isOption := strings.CutPrefix(arg, "-")
		if at := strings.IndexAny(letters, withValue); at >= 0 {
			letters, isValue = letters[:at+1], at == len(letters)-1
		}
		switch {
		case !isOption || letters == "" || letters[0] == '-' || joinedWords().MatchString(arg):
			return fmt.Errorf("%.64q is not one option of ssh; write a list with an item for each word, like [-p, 2222, -o, ProxyJump=gate]", arg)
		case strings.ContainsAny(letters, unusable):
			return fmt.Errorf("with %.64q, ssh would not carry the agent's messages; remove it", arg)
		}
	}
	if isValue {
		return fmt.Errorf("%s lacks its value", args[len(args)-1])
	}
	return nil
}

func (s Site) checkSSH() error {
	switch {
	case s.SSH != "":
		return cmp.Or(CheckHost(s.SSH), CheckSSHArgs(s.SSHArgs))
	case len(s.SSHArgs) > 0:
		return errors.New(`options for ssh need a host; add "ssh: HOST", or remove them`)
	}
	return nil
}
