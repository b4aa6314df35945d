"""From text or a recording to edited speech. Start reading at `steps`."""
