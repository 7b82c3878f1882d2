package config

import (
	"cmp"
	"net"
	"path/filepath"
	"regexp"
	"strconv"
)

// PACS says where segmentations are sent. Without a host, none are.
type PACS struct {
	Host      string `toml:"host"`
	Port      int    `toml:"port"`
	CalledAE  string `toml:"called_ae"`
	CallingAE string `toml:"calling_ae"`
	Outbox    string `toml:"outbox"` // empty means the default
}

// Destination names the PACS for people, or is empty.
func (p PACS) Destination() string {
	if p.Host == "" {
		return ""
	}
	return p.CalledAE + " at " + net.JoinHostPort(p.Host, strconv.Itoa(p.Port))
}

// Outbox returns the folder in which segmentations wait. The machine's lies outside the daemon's
// private state, as another user delivers it.
func (s *Settings) Outbox() string {
	if s.State == "/var/lib/voxroom" {
		return cmp.Or(s.PACS.Outbox, "/var/spool/voxroom/outbox")
	}
	return cmp.Or(s.PACS.Outbox, filepath.Join(s.State, "outbox"))
}

// Neither may begin as one of storescu's options does.
var (
	hostName = regexp.MustCompile(`^\w[\w.-]*$`)
	aeTitle  = regexp.MustCompile(`^\w[ -\[\]-~]{0,15}$`)
)

func (p *PACS) check(d *document) {
	if *p == (PACS{Outbox: p.Outbox}) {
		return
	}
	p.Port, p.CallingAE = cmp.Or(p.Port, 104), cmp.Or(p.CallingAE, "VOXROOM")
	d.require(hostName.MatchString(p.Host), "pacs.host", `write the PACS's name or IPv4 address, such as "10.1.2.4", with no port`)
	d.require(p.Port > 0 && p.Port < 1<<16, "pacs.port", "write a port from 1 to 65535")
	d.require(aeTitle.MatchString(p.CalledAE), "pacs.called_ae", "write the PACS's AE title, of 1 to 16 ASCII characters")
	d.require(aeTitle.MatchString(p.CallingAE), "pacs.calling_ae", "write this machine's AE title, of 1 to 16 ASCII characters")
}
