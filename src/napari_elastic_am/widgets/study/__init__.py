"""The part of the Segment widget that steps through a study's folder."""
