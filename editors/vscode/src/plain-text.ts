// VS Code reads links in notifications and icons in labels. Text from a file must not become either.

const zeroWidthSpace = "\u200b";

export function plain(text: string): string {
  return text.replaceAll("](", `]${zeroWidthSpace}(`).replaceAll("$(", `$${zeroWidthSpace}(`);
}

export function messageOf(error: unknown): string {
  return plain(error instanceof Error ? error.message : String(error));
}
