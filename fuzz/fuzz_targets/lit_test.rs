//! RUN lines with their pipelines, annotations and CHECK lines: each part is where it claims to be, and reads the same
//! when it is written out again.

#![no_main]

use fuzz::slice;
use lit::{CheckKind, Command, Definitions, FileCheckOptions, Flag, Paths, RunLine, Word};
use syntax::{TextRange, TextSize};

fn check_word(word: &Word, command: &Command, text: &str) {
    let source = slice(text, word.range);
    if !source.contains(['\n', '\r']) && !command.has_parenthesis {
        let alone = RunLine::parse(&format!("tool( {source}"));
        assert_eq!(alone.commands[0].arguments.iter().map(|it| &it.text).collect::<Vec<_>>(), [&word.text]);
    }
    let path = || "/é".to_owned();
    let paths = Paths { source: path(), source_folder: path(), temporary: path(), temporary_folder: path() };
    _ = paths.substitute(&word.text, 1);
    assert_eq!(paths.substitute(&word.text.replace('%', "%%"), 1).as_ref(), Ok(&word.text));
}

fn check_flag(flag: Flag<'_>, text: &str) {
    slice(text, flag.range);
    for step in flag.steps().unwrap_or_default().into_iter().filter(|_| flag.is_pipeline()) {
        let alone = format!("builtin.module({})", step.nested(&step.pass));
        assert_eq!(Flag { value: Some(&alone), ..flag }.steps(), Ok(vec![step]));
    }
}

fn check_run_line(line: &RunLine, text: &str) {
    assert!(slice(text, line.range).starts_with("RUN:") && !line.commands.is_empty());
    for command in &line.commands {
        let targets = command.redirections.iter().filter_map(|redirection| redirection.target.as_ref());
        for word in command.tool.iter().chain(&command.arguments).chain(targets) {
            assert!(line.range.contains_range(word.range));
            check_word(word, command, text);
        }
        command.flags().for_each(|flag| check_flag(flag, text));
        _ = (command.only_verifies(), command.sections().count(), command.pass_position(line.range.end()));
    }
    _ = lit::steps(&line.text);
}

fn check_directives(options: &FileCheckOptions, text: &str) {
    for line in options.check_lines(text) {
        assert_eq!(slice(text, line.pattern_range), line.pattern);
        assert!(slice(text, line.keyword).starts_with(line.prefix));
        assert_eq!(CheckKind::of_suffix(&line.kind.to_string()), Some(line.kind));
        assert_eq!(lit::parts(line.pattern).iter().map(|part| part.text).collect::<String>(), line.pattern);
        _ = (lit::has_stray_brackets(line.pattern), lit::translate_posix(line.pattern));
    }
    for (mention, _) in options.bindings(text) {
        assert_eq!(slice(text, mention.range), mention.name);
        assert!(mention.block.contains_range(mention.range));
    }
}

fn check_annotations(text: &str) {
    for annotation in lit::annotations(text, &lit::line_starts(text)) {
        assert!(slice(text, annotation.range).contains(annotation.text));
        annotation.distance.into_iter().for_each(|range| assert!(slice(text, range).starts_with(['+', '-'])));
        assert!(annotation.matches(annotation.text) || annotation.has_patterns);
        let comment = annotation.kind.comment("+1", annotation.text);
        let again = lit::annotations(&comment, &[0]).into_iter().map(|it| (it.kind, it.text, it.line));
        assert_eq!(again.collect::<Vec<_>>(), [(annotation.kind, annotation.text, Some(1))]);
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (lines, definitions) = (lit::run_lines(text), Definitions::of(text));
    lines.iter().for_each(|line| check_run_line(line, text));
    for line in lit::script(text) {
        check_run_line(&line, text);
        assert_eq!(definitions.expand(&line).range, line.range);
    }
    let calls = lines.iter().flat_map(|line| &line.commands).filter_map(Command::file_check_call);
    calls.map(|call| call.options).chain([Default::default()]).for_each(|options| check_directives(&options, text));
    check_annotations(text);
    let conditions = lit::conditions(text).into_iter().map(|condition| condition.range);
    for range in conditions.chain(lit::sections(text).iter().map(|section| section.range)) {
        slice(text, range);
    }

    let offset = fuzz::some_offset(text);
    if let Some(variable) = lit::variable_at(text, offset) {
        assert!(variable.all.iter().all(|place| slice(text, place.range) == variable.name));
        assert!(variable.all.iter().any(|place| place.range == variable.at));
    }
    let tree = analysis::parse(dialects::built_in(), text);
    fuzz::check_diagnostics(&tree, text, &fuzz::Silent);
    fuzz::check_features(&tree, text, offset);

    let (before, after) = text.split_at(offset.into());
    let removed = after.chars().next().map_or(0.into(), TextSize::of);
    if !lit::may_change_run_lines(&tree, TextRange::at(offset, removed), "") {
        let edited = lit::run_lines(&[before, &after[removed.into()..]].concat());
        assert!(edited.iter().map(|line| &line.text).eq(lines.iter().map(|line| &line.text)));
    }
});
