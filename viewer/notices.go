package viewer

// Notice is news that stays until the user has seen it.
type Notice struct {
	Title string
	Cause error // nil unless something has failed
}

// notify adds a notice, in place of an earlier one with its title. The title must name no patient.
func (s *Session) notify(title string, cause error) {
	for n := range s.notices {
		if s.notices[n].Title == title {
			s.notices[n].Cause = cause
			return
		}
	}
	s.notices = append(s.notices, Notice{title, cause})
}

// Notice returns the oldest notice, and its cause in words that may be shown.
func (s *Session) Notice() (notice Notice, detail string, ok bool) {
	if len(s.notices) == 0 {
		return notice, "", false
	}
	if notice = s.notices[0]; notice.Cause != nil && s.HideIdentity {
		detail = "Show identity to read the cause."
	} else if notice.Cause != nil {
		detail = join("", notice.Cause.Error())
	}
	return notice, detail, true
}

// Dismiss drops the oldest notice.
func (s *Session) Dismiss() { s.notices = s.notices[1:] }
