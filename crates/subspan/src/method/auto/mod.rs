use super::*;
pub(crate) fn rank(
    catalog: Catalog<'_>,
    queries: &[&Query],
    options: &Options,
) -> Result<Vec<Result<Ranking>>> {
    papers::rank(catalog, queries, &Options { method: Method::Msm, ..*options })
}
pub(crate) fn derive(_: Catalog<'_>, _: &dyn crate::catalog::Derived) -> Result<()> {
    Ok(())
}
