package store

import "github.com/vmihailenco/msgpack/v5"

// A Stage is what earlier runs have left open.
type Stage struct {
	// Reading says that the last run of the spouts did not reach the end of their input.
	Reading bool `msgpack:"reading"`
	// Replaying says that a replay of dead letters was cut short, and nothing has run since.
	Replaying bool `msgpack:"replaying"`
}

// Stage returns what SetStage last stored.
func (s *Store) Stage() (stage Stage, err error) {
	stored, err := s.get([]byte{spaceStage})
	if stored != nil {
		err = msgpack.Unmarshal(stored, &stage)
	}
	return stage, err
}

// SetStage stores the stage durably.
func (s *Store) SetStage(stage Stage) error {
	encoded, err := msgpack.Marshal(&stage)
	if err != nil {
		return err
	}
	return s.set([]byte{spaceStage}, encoded)
}
