package classifier

// evidence holds facts about the values that no training needs to teach, and that overrule the network.
type evidence struct {
	// hounsfield: some values lie as far below zero as the fat or air of every CT.
	hounsfield bool
	// shiftedHounsfield: tissue lies about as far above the background as water lies above air.
	shiftedHounsfield bool
	// drawn: much of the foreground is perfectly even, as in a label map and in no measurement.
	drawn bool
}

// allows reports whether a scanner of the modality gives such values. MR and PET have none far below zero.
func (e evidence) allows(modality string) bool {
	if modality == "CT" {
		return e.hounsfield || e.shiftedHounsfield
	}
	return modality == "" || !e.hounsfield
}

func weigh(probes []probe, scale levels) evidence {
	var negative, foreground, even int
	for i := range probes {
		p := &probes[i]
		if p.raw < -40 {
			negative++
		}
		if p.value > foregroundShare {
			foreground++
			if near := p.around[0]; near.gradient == [3]float32{} && max(near.ridge, -near.ridge) < 1e-5 {
				even++
			}
		}
	}
	return evidence{
		hounsfield:        negative > len(probes)/200,
		shiftedHounsfield: scale.tissue > 700 && scale.tissue < 1600,
		drawn:             even > foreground/4,
	}
}
