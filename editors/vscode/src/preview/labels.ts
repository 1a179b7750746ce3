// The words in which every view describes a preview.

import type { Preview } from "./preview";
import type { Stage } from "./protocol";

const syntaxes = ["mlir", "llvm", "spirv", "schedule"];

/** Previews have languages of their own, which wrap long lines and have no server. */
export function languageId({ language, syntax }: Pick<Stage, "language" | "syntax">): string {
  return `mlir-analyzer-${syntax && syntaxes.includes(syntax) ? syntax : language}`;
}

export function commentMark({ language }: Stage): string {
  return language === "llvm" || language === "spirv" ? ";" : "//";
}

export function stageLabel({ stages, index, stage, stale }: Preview): string {
  const number = stages.length > 1 ? `Stage ${index + 1}/${stages.length}: ` : "";
  return `${stale === undefined ? "" : "⚠ Stale · "}${number}${stage.name}`;
}

/** Each choice with the title of its value, or with its own if a refusal does not say what was assumed. */
export function choiceLabels(preview: Preview): { id: string; title: string; label: string }[] {
  return preview.result.choices.map(({ id, title, values }) => ({
    id,
    title,
    label: values.find((value) => value.id === preview.chosenValue(id))?.title ?? title,
  }));
}
