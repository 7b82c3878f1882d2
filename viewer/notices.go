package viewer

// Notice is news that stays until the user has seen it.
type Notice struct {
	Title string
	Cause error // nil unless something has failed
	// discreet stands in for a title that may name a patient, while identity is hidden.
	discreet string
}

// notify adds a notice, in place of an earlier one with its title. The title must name no patient.
func (s *Session) notify(title string, cause error) {
	for n := range s.notices {
		if s.notices[n].Title == title {
			s.notices[n].Cause = cause
			return
		}
	}
	s.notices = append(s.notices, Notice{Title: title, Cause: cause})
}

// Notice returns the oldest notice, and its cause in words that may be shown.
func (s *Session) Notice() (notice Notice, detail string, ok bool) {
	if len(s.notices) == 0 {
		return notice, "", false
	}
	if notice = s.notices[0]; s.HideIdentity && notice.discreet != "" {
		notice.Title = notice.discreet
	}
	return notice, s.Cause(notice.Cause), true
}

// Cause returns an error, which may quote a name, in words that may be shown.
func (s *Session) Cause(err error) string {
	switch {
	case err == nil:
		return ""
	case s.HideIdentity:
		return "Show identity to read the cause."
	}
	return join("", err.Error())
}

// Dismiss drops the oldest notice.
func (s *Session) Dismiss() { s.notices = s.notices[1:] }
