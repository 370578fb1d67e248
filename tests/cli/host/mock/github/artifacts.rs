//! Workflow runs and their artifacts.

use std::fs;
use std::io::Write;

use flate2::Compression;
use flate2::write::DeflateEncoder;
use rawzip::{CompressionMethod, ZipArchiveWriter};
use serde_json::{Value, json};

use super::super::State;
use super::super::http::{Reply, Request};
use super::PAGE;

/// The routes under `actions/`. An artifact has the id of its run.
pub fn answer(state: &State, request: &Request, route: &[&str]) -> Option<Reply> {
    match route {
        ["artifacts"] => {
            let named = state.numbered_runs().filter(|(_, run)| request.query.get("name") == Some(&run.name));
            let artifacts = named.map(|(id, run)| {
                let of_run = json!({
                    "id": id,
                    "repository_id": 1,
                    "head_repository_id": if run.fork { 2 } else { 1 },
                    "head_branch": run.branch,
                    "head_sha": run.commit,
                });
                json!({"id": id, "name": run.name, "expired": run.expired, "workflow_run": of_run})
            });
            let mut reply = request.page(artifacts, PAGE);
            let page: Value = serde_json::from_slice(&reply.body).unwrap();
            reply.body = json!({"artifacts": page}).to_string().into();
            Some(reply)
        }
        ["artifacts", id, "zip"] => {
            let storage = format!("http://{}/_storage/{id}", request.header("host")?);
            Some(Reply { status: 302, headers: vec![("location".into(), storage)], body: Vec::new() })
        }
        ["runs", id] => Some(Reply::json(200, &json!({"event": state.run(id)?.event}))),
        _ => None,
    }
}

pub fn stored(state: &State, id: &str) -> Reply {
    let mut zip = Vec::new();
    let mut archive = ZipArchiveWriter::new(&mut zip);
    let (mut entry, config) =
        archive.new_file("patchgate.record").compression_method(CompressionMethod::DEFLATE).start().unwrap();
    let mut writer = config.wrap(DeflateEncoder::new(&mut entry, Compression::fast()));
    writer.write_all(&fs::read(&state.run(id).unwrap().file).unwrap()).unwrap();
    let (encoder, descriptor) = writer.finish().unwrap();
    encoder.finish().unwrap();
    entry.finish(descriptor).unwrap();
    archive.finish().unwrap();
    if state.run(id).unwrap().is_cut_short {
        zip.truncate(zip.len() / 2);
    }
    Reply::file(zip)
}
