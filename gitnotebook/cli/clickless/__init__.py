"""The hooks and a plain `boot` run from here, because importing click takes longer than their whole job."""
